import { useState } from 'react';
import { api, call } from '@/api/client';
import type { Model, Provider } from '@/api/types';
import { Actions, Form, SelectField, Submit, TextField } from '@/ui/Form';
import { notify } from '@/ui/toasts';
import { PROVIDERS } from './providers';

export function ModelForm({ saved, onSaved }: { saved: Model | null; onSaved: (model: Model | null) => void }) {
  const startFor = (provider: Provider) =>
    provider === saved?.provider
      ? { provider, model: saved.model, address: saved.base_url ?? '' }
      : { provider, model: PROVIDERS[provider].model, address: '' };

  const [choice, setChoice] = useState(startFor(saved?.provider ?? 'anthropic'));
  const [key, setKey] = useState('');
  const { provider, model, address } = choice;
  const compatible = provider === 'compatible';
  // The server never sends a stored key to a new address.
  const keepsKey = saved?.has_key && saved.provider === provider && (saved.base_url ?? '') === address.trim();

  async function save() {
    const body = {
      provider,
      model: model.trim(),
      base_url: address.trim() || undefined,
      api_key: key.trim() || undefined,
    };
    const setting = await call(api.PUT('/v1/model', { body }));
    setKey('');
    onSaved(setting.model);
    notify('Model saved.');
  }

  return (
    <Form label="Choose what agents use" onSubmit={save}>
      <div className="grid gap-4 sm:grid-cols-2">
        <SelectField
          name="provider"
          label="Provider"
          value={provider}
          onChange={(event) => setChoice(startFor(event.target.value as Provider))}
        >
          {Object.entries(PROVIDERS).map(([name, { label }]) => (
            <option key={name} value={name}>
              {label}
            </option>
          ))}
        </SelectField>
        <TextField
          name="model"
          label="Model name"
          required
          maxLength={200}
          spellCheck={false}
          value={model}
          onChange={(event) => setChoice({ ...choice, model: event.target.value })}
        />
      </div>
      <TextField
        name="base_url"
        label="Base URL"
        type="url"
        autoComplete="off"
        required={compatible}
        placeholder={compatible ? 'http://localhost:11434/v1' : undefined}
        hint={
          compatible
            ? 'Any server that speaks OpenAI’s chat completions, such as Ollama or vLLM.'
            : `Leave it empty to use ${PROVIDERS[provider].label}’s own address.`
        }
        value={address}
        onChange={(event) => setChoice({ ...choice, address: event.target.value })}
      />
      <TextField
        name="api_key"
        label="API key"
        type="password"
        autoComplete="new-password"
        required={!compatible && !keepsKey}
        placeholder={keepsKey ? '••••••••••••' : undefined}
        hint={
          keepsKey
            ? 'Leave it empty to keep the stored key.'
            : `${compatible ? 'Only if the server needs one. ' : ''}It is stored encrypted, and never shown again.`
        }
        value={key}
        onChange={(event) => setKey(event.target.value)}
      />
      <Actions>
        <Submit>Save</Submit>
      </Actions>
    </Form>
  );
}
