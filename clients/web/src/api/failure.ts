import type { Problem } from './types';

/** A call that did not succeed. Its message is fit to show to a person. */
export class Failure extends Error {
  readonly code: Problem['code'] | 'unreachable';
  /** The input at fault. */
  readonly field: string | undefined;

  constructor(code: Failure['code'], detail: string, field?: string) {
    super(detail);
    this.code = code;
    this.field = field;
  }

  static unreachable() {
    return new Failure('unreachable', 'Plenum can’t be reached. Check your connection and try again.');
  }

  /** A reply that is no problem document came from a proxy in front of the server. */
  static fromReply(status: number, body: unknown) {
    if (isProblem(body)) return new Failure(body.code, body.detail, body.field ?? undefined);
    if (status === 413) return new Failure('too_large', 'That is more than the server accepts. Send less.');
    return Failure.unreachable();
  }

  static from(error: unknown) {
    if (error instanceof Failure) return error;
    return new Failure('internal', error instanceof Error ? error.message : 'Something went wrong.');
  }

  /** Whether the same call may succeed later. */
  get transient() {
    return ['unreachable', 'unavailable', 'rate_limited', 'internal'].includes(this.code);
  }
}

function isProblem(body: unknown): body is Problem {
  return typeof body === 'object' && body !== null && 'code' in body && 'detail' in body;
}
