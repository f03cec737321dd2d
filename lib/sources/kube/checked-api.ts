import type { KubeApi } from './api';

/**
 * Wraps the API so that `check`, which verifies the cluster's identity, runs after each response and before
 * the response is returned. This stops another cluster's objects from being recorded as changes to this
 * cluster. While `isIdentified` is false, `check` also runs before each request, to avoid fetching objects
 * that would be discarded.
 */
export function withIdentityCheck(
  api: KubeApi,
  isIdentified: boolean,
  check: () => Promise<void>,
): KubeApi {
  const emptyGroups = new Set<string>();
  const overrides: Pick<KubeApi, 'now' | 'discover' | 'list' | 'watch'> = {
    now: () => api.now(),
    async discover(group, signal) {
      if (!isIdentified) await check();
      const resources = await api.discover(group, signal);
      // A group with resources needs no check here, because the list request that follows is checked. A
      // missing group is polled every few seconds, so it is checked only the first time.
      if (resources.length > 0) emptyGroups.delete(group);
      else if (!emptyGroups.has(group)) await check().then(() => emptyGroups.add(group));
      return resources;
    },
    async list(...parameters) {
      if (!isIdentified) await check();
      const page = await api.list(...parameters);
      if (!page.next) await check();
      return page;
    },
    // A watch stays connected to one cluster, so checking after its first event is enough.
    async *watch(...parameters) {
      let isChecked = false;
      for await (const event of api.watch(...parameters)) {
        if (!isChecked) await check();
        isChecked = true;
        yield event;
      }
      if (!isChecked) await check();
    },
  };
  return Object.assign(Object.create(api) as KubeApi, overrides);
}
