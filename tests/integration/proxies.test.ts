// Tests the pages' event stream behind real reverse proxies, each with its default settings.
import { once } from 'node:events';
import { get } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { formatYaml } from '@/lib/text/yaml';
import { freePort, launch, until } from '@/tests/lab/processes';
import { Served } from '@/tests/lab/tagtrail';
import { scratch } from '@/tests/support/scratch';

let served: Served;
beforeAll(async () => {
  served = await Served.start('--demo');
});
afterAll(() => served?.stop());

const PROXIES = {
  nginx(port: number) {
    const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi']
      .map((name) => `${name}_temp_path .;`)
      .join(' ');
    const folder = scratch({
      'nginx.conf': `user root; daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
        http { access_log off; ${temporary}
          upstream tagtrail { server 127.0.0.1:${served.port}; keepalive 4; }
          server { listen 127.0.0.1:${port};
            location / { proxy_pass http://tagtrail; proxy_http_version 1.1; proxy_set_header Connection ""; proxy_set_header Host 127.0.0.1:${served.port}; } } }`,
    });
    return ['-e', 'stderr', '-p', folder, '-c', 'nginx.conf'];
  },
  traefik(port: number) {
    const http = {
      routers: { tagtrail: { rule: 'PathPrefix(`/`)', service: 'tagtrail' } },
      services: {
        tagtrail: { loadBalancer: { passHostHeader: false, servers: [{ url: served.url }] } },
      },
    };
    const routes = join(scratch({ 'routes.yaml': formatYaml({ http }) }), 'routes.yaml');
    return [
      `--entrypoints.web.address=127.0.0.1:${port}`,
      `--providers.file.filename=${routes}`,
      '--global.checknewversion=false',
      '--global.sendanonymoususage=false',
    ];
  },
};

it.each(Object.entries(PROXIES))(
  'passes each event through %s as it comes',
  async (name, argsFor) => {
    const port = await freePort();
    const proxy = launch(name, argsFor(port), process.env);
    onTestFinished(async () => void (await proxy.stop()));
    await until(name, async () => (await fetch(`http://127.0.0.1:${port}/healthz`)).ok);

    // The events are only a few bytes long, so a proxy that buffered responses would never deliver them.
    const events = (await fetch(`http://127.0.0.1:${port}/api/ui/stream`))
      .body!.pipeThrough(new TextDecoderStream())
      .getReader();
    for (let event = 0; event < 2; event += 1)
      expect((await events.read()).value).toContain('data: change');
    await events.cancel();
  },
);

it('keeps an idle connection for longer than a proxy does', async () => {
  const [{ headers }] = await once(
    get(`${served.url}/healthz`, { headers: { connection: 'keep-alive' } }),
    'response',
  );
  expect(Number(/timeout=(\d+)/.exec(headers['keep-alive'])![1])).toBeGreaterThan(600);
});
