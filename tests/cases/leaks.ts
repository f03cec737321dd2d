import { MIB } from '@/lib/text/quantity';
import { CURRENT, type Case } from '../support/cases';
import { podOf, running } from '../support/pods';
import { flat, NO_CADVISOR, tooth, type Curve, type Signal } from '../support/signals';

const AUTOMATION = 'image-automation-controller';
const GOROUTINES = `warning goroutine-leak ${AUTOMATION}`;
const DESCRIPTORS = `warning descriptor-leak ${AUTOMATION}`;
const growth = (severity: string) => [`${severity} memory-growth ${AUTOMATION}`];

function shape(
  name: string,
  signal: Omit<Signal, 'controller'>,
  expected: string[],
  says?: string[],
  options = {},
): Case {
  return {
    name,
    versions: CURRENT,
    objects: (b) => running(b, AUTOMATION, options),
    signals: [{ controller: AUTOMATION, ...signal }],
    expected,
    says,
  };
}

/**
 * Applies one curve, with values from 0 to 1, to goroutines, descriptors and memory. Each is scaled so that
 * steady growth would be large enough to report.
 */
function everywhere(span: string, curve: Curve): Omit<Signal, 'controller'> {
  const scaled =
    (base: number, height: number): Curve =>
    (hours, left) =>
      Math.round(base + height * curve(hours, left));
  return {
    span,
    memory: scaled(80, 400),
    values: { goroutines: scaled(90, 1500), descriptors: scaled(12, 150) },
  };
}

export const goroutineLeakCases: Case[] = [
  shape(
    'SSH sessions and their goroutines pile up for 20 hours, and some are released',
    {
      span: '20h',
      values: {
        goroutines: (hours) => 90 + 70 * hours + 150 * tooth(hours, 3),
        descriptors: (hours) => 21 + Math.floor(4.3 * hours),
      },
    },
    [GOROUTINES, DESCRIPTORS],
    [
      '4.3 an hour',
      'leaks SSH connections. Fixed in 0.23.3',
      'Upgrade image-automation-controller to 0.23.3',
    ],
    { tag: 'v0.22.1' },
  ),
  shape(
    'goroutines that stay under 100 are quiet',
    { span: '20h', values: { goroutines: (hours) => 70 + 25 * tooth(hours, 0.4) } },
    [],
  ),
  shape(
    'a leak that began after five calm days gets its own rate',
    { span: '6d', values: { goroutines: (_, left) => 90 + 50 * Math.max(24 - left, 0) } },
    [GOROUTINES],
    ['50 an hour'],
  ),
  shape(
    'a leak older than the retention is found, with a caveat',
    { span: '1d', age: '20d', values: { goroutines: (hours) => 9200 + 25 * hours } },
    [GOROUTINES],
    ['assumes that the count grew at the same rate'],
  ),
  shape(
    'goroutines that rise by 500 without tripling are quiet',
    { span: '2d', values: { goroutines: (hours) => 900 + 15 * hours } },
    [],
  ),
];

export const descriptorLeakCases: Case[] = [
  shape(
    'descriptors that triple and rise by more than 50 are a leak',
    { span: '2d', values: { descriptors: (hours) => 10 + 2 * hours } },
    [DESCRIPTORS],
    ['2 an hour'],
  ),
  shape(
    'descriptors that triple without rising by 50 are quiet',
    { span: '2d', values: { descriptors: (hours) => 10 + hours / 2 } },
    [],
  ),
];

export const countLeakCases = [...goroutineLeakCases, ...descriptorLeakCases];

export const memoryGrowthCases: Case[] = [
  {
    name: 'the leader gains 16 MB in four days under 1 GiB, and its standby nothing',
    objects: (b) => {
      const manifests = running(b, AUTOMATION, {
        replicas: 2,
        elected: '4d',
        pod: { started: '4d' },
      });
      return [...manifests, podOf(b, manifests[0], { name: `${AUTOMATION}-1` })];
    },
    signals: [
      {
        controller: AUTOMATION,
        span: '4d',
        memory: (hours) => 75 + ((16e6 / MIB) * hours) / 96 + 6 * tooth(hours, 0.3),
      },
      { controller: AUTOMATION, pod: `${AUTOMATION}-1`, span: '4d', memory: flat(40) },
    ],
    expected: growth('info'),
    says: [
      '3.8 MiB a day',
      'reach its 1 GiB limit in about 8 months',
      "Lengthen the automations' intervals",
    ],
  },
  shape(
    'a limit four days away is a warning',
    { span: '2d', memory: (hours) => 160 + 6 * hours },
    growth('warning'),
    ['limit in about 4 days'],
  ),
  shape(
    'a limit hours away is critical',
    { span: '4h', memory: (hours) => 200 + 100 * hours },
    growth('critical'),
    ['limit in about 4 hours'],
  ),
  shape(
    'with no limit there is no deadline',
    { span: '2d', memory: (hours) => 160 + 6 * hours },
    growth('info'),
    ['no memory limit'],
    { limits: {} },
  ),
  shape(
    'without cAdvisor, resident memory is used',
    { span: '2d', memory: (hours) => 160 + 6 * hours, values: NO_CADVISOR },
    growth('warning'),
    ['Resident memory'],
  ),
  shape(
    'a working set that grows over a flat heap is cache',
    { span: '2d', memory: (hours) => 160 + 6 * hours, values: { heap: flat(60 * MIB) } },
    [],
  ),
  shape(
    'a sawtooth to 200 MiB every 45 minutes is healthy',
    { span: '3d', memory: (hours) => 70 + 130 * tooth(hours, 0.75) },
    [],
    [],
    { limits: { memory: '256Mi' } },
  ),
];

export const lookAlikeCases: Case[] = [
  shape(
    'a warm-up',
    everywhere('12h', (hours) => 1 - Math.exp(-hours / 2)),
    [],
  ),
  ...['2h', '3h', '4h', '6h'].map((span) =>
    shape(
      `a warm-up after ${span}`,
      everywhere(span, (hours) => 1 - Math.exp(-hours / 2)),
      [],
    ),
  ),
  ...['2h50m', '4h', '5h50m'].map((span) =>
    shape(
      `a three-hour sawtooth after ${span}`,
      everywhere(span, (hours) => tooth(hours, 3)),
      [],
    ),
  ),
  shape(
    'a mild rise in an old process that started before the metrics begin',
    {
      span: '7d',
      age: '60d',
      values: { descriptors: (hours) => 42 + hours / 14, goroutines: (hours) => 420 + hours },
    },
    [],
  ),
  shape(
    'a busy morning in an old process that started before the metrics begin',
    { span: '6h', age: '30d', values: { goroutines: (hours) => 900 + 100 * hours } },
    [],
  ),
  shape(
    'a one-off step',
    everywhere('2d', (hours) => Number(hours > 30)),
    [],
  ),
  shape(
    'two steps',
    everywhere('2d', (hours) => (Number(hours > 15) + Number(hours > 36)) / 2),
    [],
  ),
  shape(
    'a burst that drains',
    everywhere('2d', (hours) => Math.max(0, Math.min((hours - 20) / 20, (47 - hours) / 7))),
    [],
  ),
  shape(
    'the morning of a daily cycle',
    everywhere('5d11h', (hours) => (1 - Math.cos((hours / 12) * Math.PI)) / 2),
    [],
  ),
  shape(
    'a leak that has stopped',
    everywhere('3d', (hours) => Math.min(hours / 30, 1)),
    [],
  ),
  shape(
    'a leak from before a restart in the same pod',
    { ...everywhere('2d', (hours, left) => (left > 1 ? hours / 48 : 0)), age: '1h' },
    [],
  ),
  shape(
    'the rise from standby to leader',
    everywhere('2d', (_, left) => Math.max(0, 1 - left / 9)),
    [],
    [],
    { elected: '1h' },
  ),
  {
    name: 'a standby that grows',
    versions: CURRENT,
    objects: (b) => {
      const manifests = running(b, AUTOMATION, { replicas: 2 });
      return [...manifests, podOf(b, manifests[0], { name: `${AUTOMATION}-1` })];
    },
    signals: [
      { controller: AUTOMATION, span: '1d' },
      {
        controller: AUTOMATION,
        pod: `${AUTOMATION}-1`,
        ...everywhere('1d', (hours) => hours / 24),
      },
    ],
    expected: [],
  },
  shape(
    'the same scale of steady growth does fire',
    everywhere('2d', (hours) => hours / 48),
    [GOROUTINES, DESCRIPTORS, ...growth('warning')],
  ),
];
