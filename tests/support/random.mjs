// Seeded randomness, so that a failure can be replayed.

export const SEED = Number(process.env.SEED ?? 1);

export class Random {
  constructor(seed) {
    this.state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  }

  /** A whole number from 0 up to but not including `limit`, by xorshift. */
  below(limit) {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return Math.floor(((this.state >>> 0) / 2 ** 32) * limit);
  }

  oneIn(odds) {
    return this.below(odds) === 0;
  }

  pick(list) {
    return list[this.below(list.length)];
  }

  several(most, make) {
    return Array.from({ length: 1 + this.below(most) }, make);
  }

  shuffled(list) {
    const keyed = list.map((item) => [this.below(2 ** 32), item]);
    return keyed.sort(([a], [b]) => a - b).map(([, item]) => item);
  }
}
