// Reads the text of /metrics, and derives rates and percentiles from two readings.

export class Sample {
  /** @param {string} text */
  constructor(text) {
    /** @type {Map<string, {labels: Record<string, string>, value: number}[]>} */
    this.families = new Map();
    for (const [, name, labels = "", value] of text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)) {
      const pairs = [...labels.matchAll(/(\w+)="([^"]*)"/g)].map(([, key, word]) => [key, word]);
      this.families.set(name, [...this.all(name), { labels: Object.fromEntries(pairs), value: Number(value) }]);
    }
    /** The server's clock, which the network's delays do not disturb. */
    this.time = this.get("varve_uptime_seconds");
  }

  /** @param {string} name */
  all(name) {
    return this.families.get(name) ?? [];
  }

  /**
   * The sum of those that have these labels, or NaN if none has.
   * @param {string} name
   * @param {Record<string, string>} wanted
   */
  get(name, wanted = {}) {
    const found = this.all(name).filter(({ labels }) => Object.keys(wanted).every((key) => labels[key] === wanted[key]));
    return found.length > 0 ? found.reduce((sum, { value }) => sum + value, 0) : NaN;
  }
}

/** @typedef {(now: Sample, before: Sample | undefined) => number} Reading */

/** @type {(name: string, labels?: Record<string, string>) => Reading} */
export const level = (name, labels) => (now) => now.get(name, labels);

/** @type {(name: string, labels?: Record<string, string>) => Reading} */
export const rate = (name, labels) => (now, before) =>
  before ? (now.get(name, labels) - before.get(name, labels)) / (now.time - before.time) : NaN;

/**
 * Of the statements that ended between the readings, as if those in a bucket were evenly spread.
 * @type {(share: number) => Reading}
 */
export const percentile = (share) => (now, before) => {
  const name = "varve_statement_duration_seconds_bucket";
  if (!before) return NaN;
  const buckets = now.all(name).map(({ labels, value }, at) => [Number(labels.le), value - before.all(name)[at].value]);
  const rank = share * buckets[buckets.length - 1][1];
  const at = buckets.findIndex(([, count]) => count >= rank);
  const [[low, below], [high, through]] = [buckets[at - 1] ?? [0, 0], buckets[at]];
  return Number.isFinite(high) ? low + ((high - low) * (rank - below)) / (through - below) : low;
};
