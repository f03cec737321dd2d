const DOCKER_HUB = 'docker.io';

/** The same for every spelling of one image, as a registry would see it. */
export function canonicalImage(image: string): string {
  const [first = '', ...rest] = image.split('/');
  const hasRegistry = rest.length > 0 && /[.:]|^localhost$/.test(first);
  const registry = hasRegistry
    ? first
        .toLowerCase()
        .replace(/:443$/, '')
        .replace(/^(index|registry-1)\.(?=docker\.io$)/, '')
    : DOCKER_HUB;
  const path = hasRegistry ? rest.join('/') : image;
  return `${registry}/${registry === DOCKER_HUB && !path.includes('/') ? 'library/' : ''}${path}`;
}

export function registryOf(image: string): string {
  return canonicalImage(image).split('/')[0] ?? '';
}

/** The same for the ssh, scp-like and https spellings of one repository. */
export function canonicalGitUrl(url: string): string {
  return url
    .toLowerCase()
    .replace(/^[a-z+]+:\/\//, '')
    .replace(/^[^/@]*@/, '')
    .replace(/^([^/:]+)(:\d+\/|:|\/)/, '$1/')
    .replace(/(\.git)?\/?$/, '');
}

export function gitHostOf(url: string): string {
  return canonicalGitUrl(url).split('/')[0] ?? '';
}
