// Each simulated controller's resource usage, as a function of its process's age.
import type { ControllerName } from '@/lib/model/kinds';
import { MIB } from '@/lib/text/quantity';
import { DAY, HOUR, MINUTE } from '@/lib/text/time';
import type { ControllerProcess } from './controller-pods';

export const HELM_LIFETIME = 20 * HOUR;
const SSH_LEAK_AGE = 6 * DAY;
const GOROUTINES_PER_CONNECTION = 5;

export type Usage = {
  heap: number;
  goroutines: number;
  descriptors: number;
  cores: number;
  throttled: number;
};

/** Pseudo-random noise between 0 and 1, constant within a minute. */
export function jitter(at: number, salt: number): number {
  return Math.abs(Math.sin(Math.floor(at / MINUTE) * 12.9898 + salt * 78.233) * 43_758.5453) % 1;
}

const sawtooth = (age: number, period: number): number => (age % period) / period;

/** From its sixth day on, source-controller leaves an SSH connection open every six minutes. */
export function leakedConnections({ controller, from }: ControllerProcess, at: number): number {
  return controller === 'source-controller'
    ? Math.floor(Math.max(at - from - SSH_LEAK_AGE, 0) / (6 * MINUTE))
    : 0;
}

const BASELINE = { goroutines: 96, descriptors: 12, cores: 0.02, throttled: 0 };

const USAGE: Record<ControllerName, (age: number, leaked: number) => Usage> = {
  'image-automation-controller': (age) => ({
    ...BASELINE,
    heap: 34 + (10 * age) / DAY,
    cores: 0.11,
    throttled: 0.02,
  }),
  'image-reflector-controller': (age) => ({
    ...BASELINE,
    goroutines: 148,
    descriptors: 31,
    heap: 150 - 90 * Math.exp(-age / (2 * HOUR)),
  }),
  'source-controller': (_, leaked) => ({
    ...BASELINE,
    heap: 62 + leaked / 100,
    goroutines: 210 + leaked * GOROUTINES_PER_CONNECTION,
    descriptors: 18 + leaked,
  }),
  'kustomize-controller': (age) => ({
    ...BASELINE,
    goroutines: 131,
    cores: 0.07,
    heap: 70 + 105 * sawtooth(age, 45 * MINUTE),
  }),
  'helm-controller': (age) => ({
    ...BASELINE,
    goroutines: 118,
    heap: 58 + (166 * age) / HELM_LIFETIME,
    cores: 0.17,
    throttled: 0.62,
  }),
  'notification-controller': () => ({ ...BASELINE, heap: 17, cores: 0.003 }),
};

export function usageOf(instance: ControllerProcess, at: number): Usage {
  const usage = USAGE[instance.controller](at - instance.from, leakedConnections(instance, at));
  return {
    ...usage,
    heap: (usage.heap + 4 * jitter(at, 1)) * MIB,
    goroutines: Math.round(usage.goroutines + 8 * jitter(at, 2) ** 4),
    descriptors: Math.round(usage.descriptors + 3 * jitter(at, 3) ** 6),
  };
}
