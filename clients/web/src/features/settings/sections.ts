import { Bot, Cpu, KeyRound, Users } from 'lucide-react';

export const SECTIONS = [
  { name: 'members', label: 'Members', icon: Users },
  { name: 'model', label: 'Model', icon: Cpu },
  { name: 'agents', label: 'Agents', icon: Bot },
  { name: 'tokens', label: 'API tokens', icon: KeyRound },
] as const;
