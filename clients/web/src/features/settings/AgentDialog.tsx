import { api, call } from '@/api/client';
import type { Agent } from '@/api/types';
import { Dialog, DialogActions } from '@/ui/Dialog';
import { Form, TextAreaField, TextField } from '@/ui/Form';

type AgentDialogProps = { agent: Agent | undefined; onSaved: () => Promise<unknown>; onClose: () => void };

/** Adds an agent or, given one, edits its instructions. */
export function AgentDialog({ agent, onSaved, onClose }: AgentDialogProps) {
  async function save(value: (name: string) => string) {
    const instructions = value('instructions');
    await call(
      agent
        ? api.PATCH('/v1/agents/{agent}', { params: { path: { agent: agent.id } }, body: { instructions } })
        : api.POST('/v1/agents', { body: { name: value('name'), instructions } }),
    );
    await onSaved();
    onClose();
  }

  return (
    <Dialog
      title={agent ? `Edit ${agent.name}` : 'New agent'}
      description={agent ? 'Changes apply from its next run.' : 'It joins every channel, and waits to be mentioned.'}
      onClose={onClose}
    >
      <Form label="Agent" onSubmit={save}>
        {!agent && (
          <TextField name="name" label="Name" placeholder="Scribe" autoComplete="off" required maxLength={64} />
        )}
        <TextAreaField
          name="instructions"
          label="Instructions"
          rows={6}
          maxLength={20_000}
          defaultValue={agent?.instructions}
          placeholder="You keep our documents clear and short. Write in plain words."
          hint="What it is for, and how it should work."
        />
        <DialogActions action={agent ? 'Save' : 'Add agent'} />
      </Form>
    </Dialog>
  );
}
