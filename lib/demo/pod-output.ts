// Goroutine dumps and logs of the simulated controllers.
import type { LogQuery } from '@/lib/sources/kube/api';
import { formatTime, HOUR, MINUTE } from '@/lib/text/time';
import type { ControllerProcess } from './controller-pods';
import type { FluxInstall } from './flux-install';
import { leakedConnections, usageOf } from './resource-usage';

const SSH = 'golang.org/x/crypto/ssh';
const CACHE = 'k8s.io/client-go/tools/cache';
const MANAGER = 'sigs.k8s.io/controller-runtime/pkg/manager';
const WORKER =
  'sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).processNextWorkItem';
const NETWORK_READ = ['internal/poll.runtime_pollWait', 'net.(*conn).Read'];

type Stack = [state: string, ...functions: string[]];

const BLOCKED_CLONE: Stack = [
  'IO wait',
  ...NETWORK_READ,
  `${SSH}.readVersion`,
  `${SSH}.(*connection).clientHandshake`,
  'github.com/go-git/go-git/v5/plumbing/transport/ssh.dial',
  'github.com/go-git/go-git/v5.(*Remote).ListContext',
  'github.com/fluxcd/pkg/git/gogit.(*Client).Clone',
  'github.com/fluxcd/image-automation-controller/internal/source.(*SourceManager).CheckoutSource',
  WORKER,
];
const OPEN_CONNECTION: Stack[] = [
  [
    'IO wait',
    ...NETWORK_READ,
    `${SSH}.(*transport).readPacket`,
    `${SSH}.(*handshakeTransport).readLoop`,
  ],
  ['select', `${SSH}.(*handshakeTransport).kexLoop`],
  ['chan receive', `${SSH}.(*handshakeTransport).readPacket`, `${SSH}.(*mux).loop`],
  ['chan receive', `${SSH}.(*Client).handleGlobalRequests`],
  ['chan receive', `${SSH}.(*Client).handleChannelOpens`],
];
const AT_SHUTDOWN: Stack[] = [
  ['chan send', `${MANAGER}.(*runnableGroup).reconcile.func1`],
  ['semacquire', 'sync.(*WaitGroup).Wait', `${MANAGER}.(*runnableGroup).StopAndWait.func1.2`],
];
const IDLE: Stack[] = [
  ['select', `${CACHE}.(*processorListener).pop`],
  ['chan receive', `${CACHE}.(*processorListener).run`],
  ['sync.Cond.Wait', 'sync.(*Cond).Wait', `${CACHE}.(*RealFIFO).Pop`],
  ['select', `${CACHE}.(*Reflector).watch`],
  ['IO wait', ...NETWORK_READ, 'golang.org/x/net/http2.(*ClientConn).readLoop'],
];

export function simulateDump(
  flux: FluxInstall,
  instance: ControllerProcess,
  at: number,
  isShuttingDown = false,
): string {
  const goroutines: string[] = [];
  const add = ([state, ...functions]: Stack, waited: number): void => {
    const minutes = waited >= MINUTE ? `, ${Math.floor(waited / MINUTE)} minutes` : '';
    const frames = functions.map((name) => `${name}(...)\n\tdemo.go:${name.length}`);
    goroutines.push(
      [`goroutine ${goroutines.length + 1} [${state}${minutes}]:`, ...frames].join('\n'),
    );
  };
  const hangs =
    instance.controller === 'image-automation-controller' ? flux.automations.runs.hangsAt(at) : [];
  for (const { from } of hangs) add(BLOCKED_CLONE, at - from);
  for (let index = 0; index < leakedConnections(instance, at); index += 1) {
    for (const stack of OPEN_CONNECTION) add(stack, index * 6 * MINUTE);
  }
  for (const stack of isShuttingDown ? AT_SHUTDOWN : []) add(stack, 0);
  const total = usageOf(instance, at).goroutines;
  while (goroutines.length < total)
    add(
      IDLE[Math.floor(Math.sqrt(goroutines.length % 25))] ?? BLOCKED_CLONE,
      goroutines.length % 3 === 0 ? 4 * MINUTE : 0,
    );
  return `${goroutines.join('\n\n')}\n`;
}

export function simulateLog(
  flux: FluxInstall,
  instance: ControllerProcess,
  at: number,
  query: LogQuery,
): string {
  const since = Math.max('since' in query ? query.since : at - 6 * HOUR, instance.from);
  const started = JSON.stringify({
    level: 'info',
    ts: formatTime(instance.from),
    msg: 'Starting workers',
    'worker count': 4,
  });
  const lines =
    instance.controller === 'image-automation-controller'
      ? flux.automations.runs.logBetween(since, at)
      : [started];
  return `${lines.slice('tail' in query ? -query.tail : 0).join('\n')}\n`;
}
