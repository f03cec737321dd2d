import { createHash } from 'node:crypto';
import { CURRENT, type Case } from '../support/cases';
import type { Build, Manifest } from '../support/manifests';
import {
  delivered,
  httpRoute,
  ingress,
  networkPolicy,
  service,
  unrouted,
} from '../support/webhooks';

const PATH = `/hook/${createHash('sha256').update('a token').digest('hex')}`;
const OTHER_PATH = PATH.replace(/.{4}$/, '0000');
const UNCOVERED = 'info receiver-setup/source-uncovered web';
const SAME_NAMESPACE = networkPolicy('allow-egress', { from: [{ podSelector: {} }] });
const fromAnywhere = (port: number) => ({
  from: [{ namespaceSelector: {} }],
  ports: [{ port, protocol: 'TCP' }],
});

function route(name: string, way: (b: Build) => Manifest[], ...expected: string[]): Case {
  return {
    name,
    versions: CURRENT,
    topic: 'receivers',
    objects: (b) => [
      ...unrouted(b),
      b.receiver('registry', { status: { webhookPath: PATH } }),
      ...way(b),
    ],
    expected: expected.map((line) =>
      line === UNCOVERED ? line : `${line.replace(' ', ' receiver-setup/')} registry`,
    ),
  };
}

export const receiverRouteCases: Case[] = [
  route('quiet behind the stock Service, with no NetworkPolicy', () => [ingress()]),
  route('quiet behind the prefix /', () => [ingress({ path: '/' })]),
  route('quiet behind its own exact path', () => [ingress({ path: PATH, pathType: 'Exact' })]),
  route('quiet behind any Service that leads to 9292', () => [
    service('hooks', { port: 8443, targetPort: 9292 }),
    ingress({ to: 'hooks', port: 8443 }),
  ]),
  route('quiet behind a LoadBalancer', () => [service('hooks', {}, 'LoadBalancer')]),
  route('quiet behind an accepted HTTPRoute', () => [httpRoute('True')]),
  route('quiet with no visible route once a webhook has arrived', () => [ingress({ to: 'other' })]),
  route(
    'a missing route is reported only as info',
    (b) => [ingress({ to: 'other' }), b.repository()],
    'info route-not-found',
    'info no-delivery-seen',
  ),
  route(
    'a route to the event server',
    () => [ingress({ to: 'notification-controller' })],
    'critical route-event-port',
    UNCOVERED,
  ),
  route(
    "a route to the pod's port on the Service",
    () => [ingress({ port: 9292 })],
    'critical route-bad-port',
    UNCOVERED,
  ),
  route(
    'a route for another path',
    () => [ingress({ path: '/webhook' })],
    'critical route-path-mismatch',
    UNCOVERED,
  ),
  route(
    'a route for the path of an earlier token',
    () => [ingress({ path: OTHER_PATH, pathType: 'Exact' })],
    'critical route-path-mismatch',
    UNCOVERED,
  ),
  route('quiet when the one route belongs to another Receiver', (b) => [
    b.receiver('github', {
      spec: { resources: [{ kind: 'GitRepository', name: 'config' }] },
      status: { webhookPath: OTHER_PATH },
    }),
    delivered(b, b.git()),
    ingress({ path: OTHER_PATH, pathType: 'Exact' }),
  ]),
  route('quiet when the path is rewritten', () => {
    const rewritten = ingress({ path: '/webhook' });
    rewritten.metadata.annotations = { 'nginx.ingress.kubernetes.io/rewrite-target': '/hook/' };
    return [rewritten];
  }),
  route('quiet about a broken route while webhooks arrive another way', (b) => [
    ingress({ port: 9292 }),
    delivered(b, b.repository(), '5m'),
  ]),
  route(
    'an HTTPRoute that its Gateway refuses',
    () => [httpRoute('False')],
    'critical route-not-accepted',
    UNCOVERED,
  ),
  route(
    'policies that admit only the scraper',
    () => [ingress(), SAME_NAMESPACE, networkPolicy('allow-scraping', fromAnywhere(8080))],
    'warning netpol-blocks-receiver',
    UNCOVERED,
  ),
  route('quiet when a policy admits 9292', () => [
    ingress(),
    SAME_NAMESPACE,
    networkPolicy('allow-webhooks', fromAnywhere(9292)),
  ]),
];
