import type { KubeApi } from './api';

/**
 * The same API, which hands over no answer until `check` has passed after that answer arrived. It is for the feeds,
 * so that they never take another cluster's objects for changes in their own. Until the cluster `isIdentified`, its
 * objects would be thrown away, so the check also comes before each request.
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
      // A list follows any other answer. A group that is not installed is asked for every few seconds.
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
    // One connection reaches one cluster, so its first event stands for the rest.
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
