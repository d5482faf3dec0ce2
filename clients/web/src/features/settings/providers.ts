import type { Provider } from '@/api/types';

/** `model` is only a starting point: the server takes any name that the provider knows. */
export const PROVIDERS: Record<Provider, { label: string; model: string }> = {
  anthropic: { label: 'Anthropic', model: 'claude-sonnet-4-6' },
  openai: { label: 'OpenAI', model: 'gpt-5.5' },
  compatible: { label: 'OpenAI-compatible', model: 'qwen3' },
};
