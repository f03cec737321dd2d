import type { Context } from '@/lib/analysis/context';
import type { AppStatus } from '@/lib/analysis/trace/app-status';
import type { Health } from '@/lib/model/health';
import type { App, FluxObject } from '@/lib/model/objects';
import type { Evaluation } from '@/lib/rules/evaluate';

/** A cluster, and all that the engine has made of it. */
export type EvaluatedCluster = Context &
  Evaluation & {
    /** These two lack an object that has changed since it was last judged. */
    appStatuses: Pick<WeakMap<App, AppStatus>, 'get'>;
    healths: Pick<WeakMap<FluxObject, Health>, 'get'>;
  };
