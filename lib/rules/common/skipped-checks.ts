import type { Kind } from '@/lib/model/kinds';

type Input = Kind | 'metrics';

const WEBHOOK_ROUTE = 'The network route to webhook Receivers was not fully checked.';

const SKIPPED_CHECKS: Partial<Record<Input, string>> = {
  ImageUpdateAutomation: 'Automations were not checked for stalls, failures or setup problems.',
  ImageRepository: 'Registry scans were not checked.',
  ImagePolicy: 'Tag selection and the deployment of new tags were not checked.',
  GitRepository: 'Git settings and the fetching of new commits were not checked.',
  Kustomization: 'Tagtrail did not check whether new commits are applied.',
  HelmRelease: 'Helm releases were not checked.',
  Receiver: 'Webhook setup was not checked.',
  ResourceSetInputProvider: 'The tags that Flux Operator selects were not checked.',
  Deployment: 'Controller health and the image tags in Deployments were not checked.',
  StatefulSet: 'The image tags in StatefulSets were not checked.',
  DaemonSet: 'The image tags in DaemonSets were not checked.',
  CronJob: 'The image tags in CronJobs were not checked.',
  CustomResourceDefinition: 'Old API versions that could block a Flux upgrade were not checked.',
  Lease: 'Tagtrail did not check whether each controller has a leader.',
  Pod: 'Controller crashes and restarts were not checked.',
  Event: 'Some stalled automations may go unreported.',
  Service: WEBHOOK_ROUTE,
  Ingress: WEBHOOK_ROUTE,
  HTTPRoute: WEBHOOK_ROUTE,
  NetworkPolicy: WEBHOOK_ROUTE,
  metrics: 'Controllers were not checked for stuck workers, leaks or CPU throttling.',
};

/** Returns the sentence that tells the user what was not checked, because an input could not be read. */
export function describeSkippedChecks(input: Input): string {
  return SKIPPED_CHECKS[input] ?? `Checks that need ${input} objects were skipped.`;
}
