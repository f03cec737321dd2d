import type { Edit, Subject } from '@/lib/model/finding';
import type { Ref } from '@/lib/model/identity';
import type { FluxKind } from '@/lib/model/kinds';
import { refsOf } from '@/lib/model/mentions';
import type { FluxObject } from '@/lib/model/objects';
import type { RichEvidence } from '@/lib/model/rich-finding';
import { formatNumber, formatShare } from '@/lib/text/quantity';
import type { ObjectRef, Text } from '@/lib/text/spans';
import { formatDuration, HOUR, SECOND } from '@/lib/text/time';
import { ownWords, type Words } from '@/lib/text/words';

type Measure = {
  label: string;
  format(amount: number): string;
  isSummed: boolean;
  change(before: string, after: string): string;
};

const dailyMeasure = (label: string): Measure => ({
  label,
  format: formatNumber,
  isSummed: true,
  change: (before, after) => `${label} would go from ${before} to ${after}`,
});

export const MEASURES = {
  git: dailyMeasure('Git operations a day'),
  scans: dailyMeasure('scans a day'),
  wait: {
    label: 'longest wait',
    format: formatDuration,
    isSummed: false,
    change: (before, after) => `Flux would notice a push within ${after} instead of ${before}`,
  },
  timeout: {
    label: 'of the timeout used',
    format: formatShare,
    isSummed: false,
    change: (before, after) => `a slow run would use ${after} of its timeout instead of ${before}`,
  },
  occupancy: {
    label: 'of the workers’ time',
    format: formatShare,
    isSummed: false,
    change: (before, after) =>
      `the workers would be busy ${after} of the time instead of ${before}`,
  },
} satisfies Record<string, Measure>;

export type Effect = { measure: keyof typeof MEASURES; before: number; after: number };

export type Advice = {
  object: Ref & { kind: FluxKind | 'Deployment' };
  /** The same for advice that is shown together, as are `situation`, `upshot` and `tradeOff`. */
  title: string;
  /** Follows "120 automations", as in `at 1m`. */
  situation: Text;
  /** In a sentence this follows the effect, as in `new tags arrive just as fast`. */
  upshot: Text;
  tradeOff: Text;
  /** The finding's own sentences. */
  summary: Text;
  action: Text;
  effect: Effect;
  /** For ranking, in Git listings or scans saved a day. */
  benefit: number;
  /** The measured harm that makes it a warning. */
  harm: Text | null;
  evidence: RichEvidence[];
  /** Which of its inputs were measured. The rest is modelled. */
  measured: string[];
  edits: Edit[];
  /** Objects that the edits mention but do not change. */
  alsoQuotes?: Subject[];
};

export function buildEdit({ apiVersion, kind, namespace, name }: FluxObject, patch?: object): Edit {
  return { object: { apiVersion, kind, namespace, name }, ...(patch && { patch }) };
}

/** A timeout as Flux's CRDs accept it. They refuse hours in a timeout, although they take them in an interval. */
export function formatFluxTimeout(duration: number): Words {
  const seconds = Math.round(duration / SECOND);
  return ownWords(seconds % 60 === 0 ? `${seconds / 60}m` : `${seconds}s`);
}

/** An interval as Flux's CRDs accept it: no days, and no spaces. */
export function formatFluxInterval(duration: number): Words {
  return duration % HOUR === 0 ? ownWords(`${duration / HOUR}h`) : formatFluxTimeout(duration);
}

export function describeEffect({ measure, before, after }: Effect): Words {
  const { change, format } = MEASURES[measure];
  return ownWords(change(format(before), format(after)));
}

/** A caller is shown the edits only if they may see all of these objects. */
export function objectsQuotedBy({ edits, alsoQuotes = [] }: Advice): ObjectRef[] {
  return refsOf([...edits.map(({ object }) => object), ...alsoQuotes]);
}
