import type { components } from './schema.generated';

type Schemas = components['schemas'];

export type Agent = Schemas['Agent'];
export type Channel = Schemas['Channel'];
export type ChannelEvent = Schemas['Event'];
export type Document = Schemas['Document'];
export type Member = Schemas['Member'];
export type Message = Schemas['Message'];
export type Model = Schemas['Model'];
export type Problem = Schemas['Problem'];
export type Provider = Schemas['Provider'];
export type Run = Schemas['Run'];
export type Session = Schemas['Session'];
