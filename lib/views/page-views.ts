// What the pages fetch to stay live. Unlike /api/v1, these may change in any release.
import { z } from 'zod';
import { advicePatchesView, adviceView } from './advice';
import { appView } from './app';
import { appsPageView } from './app-list';
import { auditPageView, progressView } from './audit';
import { automationView } from './automation';
import { automationLogView } from './automation-log';
import { controllersView } from './controllers';
import { receiverSetupView } from './coverage';
import { incidentView } from './incident';
import { incidentsPageView } from './incidents';
import { objectsView } from './objects';
import { overviewView } from './overview';
import { receiversView } from './receivers';
import { searchView } from './search';
import { shellView } from './shell';
import { sharePreviewView, snapshotFileView } from './snapshot-files';
import { statusView } from './status';
import { parseQuery, ViewError, type Query, type Viewer } from './viewer';

const addressQuery = z.object({ cluster: z.string(), namespace: z.string(), name: z.string() });

const PAGE_VIEWS = {
  shell: shellView,
  overview: overviewView,
  automation: (viewer: Viewer, query: Query) =>
    automationView(viewer, parseQuery(addressQuery, query), query),
  apps: appsPageView,
  app: (viewer: Viewer, query: Query) => appView(viewer, parseQuery(addressQuery, query), query),
  log: (viewer: Viewer, query: Query) => automationLogView(viewer, parseQuery(addressQuery, query)),
  incidents: incidentsPageView,
  incident: (viewer: Viewer, query: Query) =>
    incidentView(viewer, parseQuery(z.object({ id: z.string() }), query).id, query),
  share: sharePreviewView,
  snapshot: snapshotFileView,
  controllers: controllersView,
  advice: adviceView,
  patches: advicePatchesView,
  receivers: receiversView,
  setup: receiverSetupView,
  objects: objectsView,
  audit: auditPageView,
  progress: progressView,
  status: statusView,
  search: searchView,
};

export const PAGE_VIEW_NAMES = Object.keys(PAGE_VIEWS);

export type PageViews = {
  [Name in keyof typeof PAGE_VIEWS]: Awaited<ReturnType<(typeof PAGE_VIEWS)[Name]>>;
};

export function pageView(name: string, viewer: Viewer, query: Query): unknown {
  const view = Object.entries(PAGE_VIEWS).find(([key]) => key === name)?.[1];
  if (!view) throw new ViewError(404, 'not-found', 'There is no such route.');
  return view(viewer, query);
}
