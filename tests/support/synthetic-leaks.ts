// Generates repeatable random series for measuring the accuracy of the leak rules. All shapes and sizes are
// invented.
import { MIB } from '@/lib/text/quantity';
import { tooth, type Curve, type Signal } from './signals';

export type Synthetic = {
  shape: string;
  code: string;
  isLeak: boolean;
  signal: Omit<Signal, 'controller'>;
};

type Between = (least: number, most: number) => number;
/** Returns a curve that covers `span` hours, scaled to a height of 1. */
type Shape = (span: number, between: Between) => (hours: number) => number;

const LEAKS: Record<string, Shape> = {
  steady: (span) => (hours) => hours / span,
  'in small jumps': (span, between) => {
    const jumps = Array.from({ length: 40 }, () => between(0, span));
    return (hours) => jumps.filter((at) => at < hours).length / jumps.length;
  },
  'partly released': (span, between) => {
    const [period, share] = [span / between(4, 12), between(0.1, 0.3)];
    return (hours) => hours / span + share * tooth(hours, period);
  },
  accelerating: (span) => (hours) => (hours / span) ** 2,
  'begun late': (span, between) => {
    const length = Math.min(Math.max(span * between(0.15, 0.6), 3), span);
    return (hours) => Math.max(1 - (span - hours) / length, 0);
  },
  'after a warm-up': (span, between) => {
    const rate = between(0.1, 0.5);
    return (hours) => hours / span + 0.05 * (1 - Math.exp(-hours / rate));
  },
};

const HEALTHY: Record<string, Shape> = {
  flat: () => () => 0,
  sawtooth: (span, between) => {
    const [period, phase] = [between(0.1, Math.min(span / 3, 6)), between(0, 6)];
    return (hours) => tooth(hours + phase, period);
  },
  'warm-up': (span, between) => {
    const rate = span * between(0.02, 0.25);
    return (hours) => 1 - Math.exp(-hours / rate);
  },
  step: (span, between) => {
    const [at, length] = [between(0.1, 1) * span, between(0.01, 0.3)];
    return (hours) => Math.min(Math.max((hours - at) / length, 0), 1);
  },
  burst: (span, between) => {
    const width = span * between(0.03, 0.3);
    const peak = between(width, span - width);
    return (hours) => Math.max(1 - Math.abs(hours - peak) / width, 0);
  },
  'daily cycle': (_, between) => {
    const phase = between(0, 24);
    return (hours) => (1 - Math.cos(((hours + phase) / 12) * Math.PI)) / 2;
  },
};

/**
 * Simulated leaks range from just above the rule's threshold to several times the threshold. Harmless series
 * that resemble leaks have the same heights.
 */
const SIZES = {
  'goroutine-leak': { base: [70, 250], height: (base: number) => Math.max(2.3 * base, 500) },
  'descriptor-leak': { base: [10, 30], height: (base: number) => Math.max(2.3 * base, 50) },
  'memory-growth': { base: [50, 250], height: (base: number) => Math.max(base / 3.5, 32) },
} as const;

export function syntheticSeries(amount: number, seed: number): Synthetic[] {
  const between: Between = (least, most) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return least + ((most - least) * seed) / 2_147_483_647;
  };
  return Array.from({ length: amount }, (_, index) => {
    const isLeak = index % 2 === 0;
    const [shape, make] = Object.entries(isLeak ? LEAKS : HEALTHY)[Math.floor(index / 2) % 6]!;
    const [code, size] = Object.entries(SIZES)[Math.floor(index / 12) % 3]!;
    // A daily cycle gets at least 48 hours of samples, because with fewer it is indistinguishable from
    // growth.
    const span = Math.round(
      Math.exp(between(Math.log(shape === 'daily cycle' ? 48 : 4), Math.log(168))),
    );
    const base = between(size.base[0], size.base[1]);
    const [height, noise, path] = [
      size.height(base) * between(1.5, 8),
      base * between(0.02, 0.25),
      make(span, between),
    ];
    const curve: Curve = (hours) =>
      base + height * path(hours) + noise * between(0, 1) + (between(0, 1) < 0.01 ? base : 0);
    const counted: Curve = (hours, left) => Math.round(curve(hours, left));
    const values = {
      'goroutine-leak': { goroutines: counted },
      'descriptor-leak': { descriptors: counted },
      'memory-growth': {
        workingSet: (hours: number) => curve(hours, 0) * MIB,
        heap: (hours: number) => (curve(hours, 0) - 25) * MIB,
      },
    }[code];
    return { shape, code, isLeak, signal: { span: `${span}h`, values } };
  });
}
