// Builds links to commits and branch comparisons on Git hosts. Tagtrail shows these links but never fetches
// them.
import type { GitRepository } from './objects';

type Pages = { commit(sha: string): string; compare(base: string, head: string): string };

const GITHUB: Pages = {
  commit: (sha) => `/commit/${sha}`,
  compare: (base, head) => `/compare/${base}...${head}`,
};

const HOSTS: [RegExp, Pages][] = [
  [/github|\.ghe\.com$|gitea|forgejo|^codeberg\.org$/, GITHUB],
  [
    /gitlab/,
    {
      commit: (sha) => `/-/commit/${sha}`,
      compare: (base, head) => `/-/compare/${base}...${head}`,
    },
  ],
  [
    /^bitbucket\.org$/,
    {
      commit: (sha) => `/commits/${sha}`,
      compare: (base, head) => `/branches/compare/${head}%0D${base}`,
    },
  ],
  [
    /^dev\.azure\.com$/,
    {
      commit: GITHUB.commit,
      compare: (base, head) => `/branchCompare?baseVersion=GB${base}&targetVersion=GB${head}`,
    },
  ],
];

type Source = Pick<GitRepository, 'url' | 'location'>;

function pageOf({ url, location }: Source, path: (pages: Pages) => string): string | null {
  const [, host = '', repository = ''] = /^([\w.-]+)(\/[\w.~%/-]+)$/.exec(location) ?? [];
  const pages = HOSTS.find(([pattern]) => pattern.test(host))?.[1];
  // Keep the port only for an HTTP(S) URL. An SSH port is not the web server's port.
  const [, scheme = 'https', port = ''] =
    /^(https?):\/\/(?:[^/]*@)?[^/:]+(:\d+)?\//.exec(url) ?? [];
  return pages ? `${scheme}://${host}${port}${repository}${path(pages)}` : null;
}

const escaped = (name: string): string => encodeURIComponent(name).replaceAll('%2F', '/');

/** Returns the web URL of a commit, or null if the Git host is not recognised. */
export function commitUrl(source: Source, sha: string): string | null {
  return pageOf(source, (pages) => pages.commit(escaped(sha)));
}

export function compareUrl(source: Source, base: string, head: string): string | null {
  return pageOf(source, (pages) => pages.compare(escaped(base), escaped(head)));
}
