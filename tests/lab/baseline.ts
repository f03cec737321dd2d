// Removes the objects that tests left on an API server. It deletes them directly in etcd, which finds every
// kind of object and needs no controller to remove finalizers.

/** Matches the etcd keys of objects that the API server maintains for itself. */
const HOUSEKEEPING =
  /^\/registry\/(apiregistration|flowschemas|priority|ipaddresses|servicecidrs|ranges)|\/(kube-system|default)\//;
/** Matches CRDs and admission policies, which the API server keeps using for a while after they are deleted. */
const SLOW_TO_UNDO = /^\/registry\/(apiextensions|validatingadmission)/;

const encode = (key: string) => Buffer.from(key).toString('base64');

async function call(etcdUrl: string, method: string, body: object) {
  const init = { method: 'POST', body: JSON.stringify(body) };
  const response = await fetch(`${etcdUrl}/v3/kv/${method}`, init);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Returns each object's etcd key, with the revision that last changed it. */
async function revisionsIn(etcdUrl: string) {
  // "0" is the character after "/", so this range covers every key that starts with "/registry/".
  const range = { key: encode('/registry/'), range_end: encode('/registry0'), keys_only: true };
  const { kvs } = (await call(etcdUrl, 'range', range)) as {
    kvs: { key: string; mod_revision: string }[];
  };
  const all = kvs.map((each) => [atob(each.key), each.mod_revision] as const);
  return new Map(all.filter(([key]) => !HOUSEKEEPING.test(key)));
}

export class Baseline {
  private constructor(
    private readonly etcdUrl: string,
    private readonly revisions: Map<string, string>,
  ) {}

  static async of(etcdUrl: string) {
    return new Baseline(etcdUrl, await revisionsIn(etcdUrl));
  }

  /**
   * Deletes the objects that tests added. Returns false if that is not enough to restore the original state.
   */
  async restore() {
    const current = await revisionsIn(this.etcdUrl);
    const added = [...current.keys()].filter((key) => !this.revisions.has(key));
    const isIntact = [...this.revisions].every(([key, revision]) => current.get(key) === revision);
    if (!isIntact || added.some((key) => SLOW_TO_UNDO.test(key))) return false;
    for (const key of added) await call(this.etcdUrl, 'deleterange', { key: encode(key) });
    return true;
  }
}
