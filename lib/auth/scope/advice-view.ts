import { LRUCache } from 'lru-cache';
import { objectsQuotedBy, type Advice } from '@/lib/analysis/advice/advice';
import { buildForecast, type Forecast, type Scenario } from '@/lib/analysis/advice/forecast';
import { moreWorkersAdvice } from '@/lib/analysis/advice/more-workers';
import { sharedBranchAdvice } from '@/lib/analysis/advice/shared-branch';
import { ownPlacementOf } from '@/lib/analysis/fleet/placements';
import type { EvaluatedCluster } from '@/lib/engine/evaluated-cluster';
import type { Edit, Subject } from '@/lib/model/finding';
import { objectOf } from '@/lib/model/snapshot';
import { cached } from '@/lib/model/tracking/cached';
import { plain, type Text } from '@/lib/text/spans';
import { SECOND } from '@/lib/text/time';
import type { Scope } from './scope';

/** `code` is that of its findings, and null for advice that has none. */
export type VisibleAdvice = Pick<
  Advice,
  'object' | 'title' | 'effect' | 'benefit' | 'measured' | 'edits'
> &
  Record<'situation' | 'upshot' | 'tradeOff' | 'action', string> & {
    harm: string | null;
    code: string | null;
  };

export type AdviceView = {
  /** Only the advice whose edits name nothing that is hidden, and change no object of an owner outside `owners`. */
  all(owners?: readonly string[]): VisibleAdvice[];
  /** Counts only the objects that the caller may see. */
  forecast(scenario: Scenario): Forecast;
  /** Whether new tags and pushes have been counted for long enough to use. */
  hasDailyRates: boolean;
};

/** These models go through every object, and an open page asks again at every change. Their inputs move slowly. */
const MODEL_CACHE_TTL = 10 * SECOND;

const modelCaches = (): {
  advice: LRUCache<string, Advice[]>;
  forecasts: LRUCache<string, Forecast>;
} => ({
  advice: new LRUCache({ max: 1, ttl: MODEL_CACHE_TTL }),
  forecasts: new LRUCache({ max: 4, ttl: MODEL_CACHE_TTL }),
});
const modelsOf = cached<EvaluatedCluster, ReturnType<typeof modelCaches>>(modelCaches);

function getOrCompute<Value extends object>(
  cache: LRUCache<string, Value>,
  key: string,
  compute: () => Value,
): Value {
  const value = cache.get(key) ?? compute();
  if (!cache.has(key)) cache.set(key, value);
  return value;
}

function adviceIn(evaluated: EvaluatedCluster): { code: string | null; advice: Advice }[] {
  const uncoded = getOrCompute(modelsOf(evaluated).advice, '', () => [
    ...sharedBranchAdvice(evaluated),
    ...moreWorkersAdvice(evaluated),
  ]);
  return [...evaluated.advice, ...uncoded.map((advice) => ({ code: null, advice }))];
}

export function createAdviceView(
  evaluated: EvaluatedCluster,
  scope: Scope,
  isWanted: (object: Subject) => boolean,
): AdviceView {
  const words = (text: Text): string => plain(scope.text(text));
  const shown = (advice: Advice, code: string | null): VisibleAdvice => {
    const { object, title, effect, benefit, measured, edits, harm } = advice;
    return {
      object,
      title,
      effect,
      benefit,
      measured,
      edits,
      code,
      situation: words(advice.situation),
      upshot: words(advice.upshot),
      tradeOff: words(advice.tradeOff),
      action: words(advice.action),
      harm: harm && words(harm),
    };
  };
  const isAnotherOwners = ({ object: subject }: Edit, owners: readonly string[]): boolean => {
    const object = objectOf(evaluated.snapshot, { object: subject });
    if (!object) return false;
    const { owner, from } = ownPlacementOf(evaluated, object);
    return (
      owner !== null &&
      !owners.includes(owner) &&
      from.every((namespace) => scope.sees({ namespace }))
    );
  };
  return {
    all: (owners = []) =>
      adviceIn(evaluated)
        .filter(
          ({ advice }) =>
            scope.sees(advice.object) &&
            objectsQuotedBy(advice).every(scope.sees) &&
            isWanted(advice.object) &&
            (owners.length === 0 || !advice.edits.some((edit) => isAnotherOwners(edit, owners))),
        )
        .map(({ code, advice }) => shown(advice, code)),
    forecast(scenario) {
      const compute = (): Forecast => buildForecast(evaluated, scenario, scope.sees);
      const forecast = scope.seesWholeCluster
        ? getOrCompute(modelsOf(evaluated).forecasts, JSON.stringify(scenario), compute)
        : compute();
      return { ...forecast, occupancies: forecast.occupancies.filter(scope.sees) };
    },
    hasDailyRates: (evaluated.memory?.dailyRates.size ?? 0) > 0,
  };
}
