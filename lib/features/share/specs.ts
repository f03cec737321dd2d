// Formats the settings of a snapshot's objects as YAML. Only the fields that Tagtrail keeps in memory are
// available.
import type { ClusterObject } from '@/lib/model/objects';
import { formatDuration } from '@/lib/text/time';
import { formatYaml } from '@/lib/text/yaml';

const duration = (length: number | null): string | undefined =>
  length === null ? undefined : formatDuration(length).replaceAll(' ', '');

function settingsOf(object: ClusterObject): object | null {
  switch (object.kind) {
    case 'ImageUpdateAutomation':
      return { apiVersion: object.apiVersion, spec: object.spec, status: object.status };
    case 'ImageRepository':
      return {
        apiVersion: object.apiVersion,
        image: object.image,
        interval: duration(object.interval),
        timeout: duration(object.timeout),
        latestTags: object.lastScan?.latestTags,
      };
    case 'ImagePolicy':
      return {
        apiVersion: object.apiVersion,
        ordering: object.ordering,
        filter: object.filter,
        selected: object.selected,
      };
    case 'GitRepository':
      return {
        apiVersion: object.apiVersion,
        url: object.url,
        branch: object.branch,
        interval: duration(object.interval),
        timeout: duration(object.timeout),
      };
    case 'Deployment':
      return {
        version: object.version,
        replicas: object.replicas,
        concurrent: object.flags.concurrent,
        limits: object.limits,
      };
    default:
      return null;
  }
}

export function specOf(object: ClusterObject): { title: string; yaml: string }[] {
  const settings = settingsOf(object);
  return settings
    ? [{ title: `${object.kind} ${object.namespace}/${object.name}`, yaml: formatYaml(settings) }]
    : [];
}
