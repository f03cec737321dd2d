// Holds a checkout in memory. Each marked tag is replaced by a unique made-up tag, called a probe, as if the
// automation had just updated the line.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isMap, isScalar, LineCounter, parseAllDocuments } from 'yaml';
import { MARKER_LIKE, readComment } from '@/lib/analysis/markers/comment';
import type { FileFacts, FileLine } from '@/lib/analysis/markers/file-facts';
import { isReadByController, mayHoldMarkers } from '@/lib/analysis/markers/file-names';
import type { Marker, MarkerIndex } from '@/lib/analysis/markers/marker';
import { suggestMarkerField } from '@/lib/analysis/trace/policy-markers';
import type { Subject } from '@/lib/model/finding';
import { normalisePath } from '@/lib/model/folders';
import { groupBy } from '@/lib/model/group-by';
import { fields, isFields, list, text, type Fields } from '@/lib/model/parse/fields';
import { parseImageRef } from '@/lib/model/parse/image-objects';
import { parseDocuments } from '@/lib/sources/dump/documents';
import type { Gap } from '@/lib/sources/markers/index-builder';
import { readCheckout, requireFolder } from '@/lib/sources/markers/read-checkout';
import { decodeText } from '@/lib/text/decode';
import { listIgnoredPaths } from './git';

export const PROBE = 'tagtrail-probe-';

/**
 * Builds a regular expression that detects a manifest of one of these kinds without parsing the YAML. It does
 * not match the `kind` inside a CRD's spec, which is indented further.
 */
export function manifestKindPattern(...kinds: string[]): RegExp {
  return new RegExp(
    String.raw`(?:^(?:- |  |\t)?|[{,] *)["']?kind["']? *: *["']?(?:${kinds.join('|')})\b`,
    'm',
  );
}

export function isManifest({ apiVersion, kind, metadata }: Fields): boolean {
  return Boolean(apiVersion && kind && fields(metadata).name);
}

export class Tree {
  /**
   * The made-up tag on each marker's line. If a build's output lacks that tag, something has overridden the
   * marker.
   */
  readonly probes = new Map<Marker, string>();
  readonly folders: ReadonlySet<string>;
  private readonly parsed = new Map<string, Fields[]>();

  private constructor(
    private readonly root: string,
    readonly files: Map<string, string>,
    readonly index: MarkerIndex,
    /** The parts of the repository that could not be read. */
    readonly gaps: Gap[],
  ) {
    this.folders = new Set(index.folders);
    for (const [file, markers] of groupBy(index.markers, (marker) => marker.file))
      this.plantProbes(file, markers);
  }

  static async read(folder: string): Promise<Tree> {
    requireFolder(folder);
    const files = new Map<string, string>();
    const gaps: Gap[] = [];
    const index = await readCheckout(folder, {
      onGap: (gap) => gaps.push(gap),
      skipped: listIgnoredPaths(folder),
      onFile: (file, bytes) =>
        files.set(file, bytes ? decodeText(bytes).replace(/\r\n?/g, '\n') : ''),
    });
    return new Tree(folder, files, index, gaps);
  }

  textOf(file: string): string {
    return this.files.get(file) ?? '';
  }

  /**
   * Returns the content of any file, or an empty string if it cannot be read. Unlike `textOf`, it also works
   * for files that cannot contain markers.
   */
  readContent(file: string): string | Buffer {
    try {
      return mayHoldMarkers(file) ? this.textOf(file) : readFileSync(join(this.root, file));
    } catch {
      return '';
    }
  }

  /** Returns a file's YAML documents, or none if the file does not parse, as with a Helm template. */
  documentsIn(file: string): Fields[] {
    let documents = this.parsed.get(file);
    try {
      documents ??= parseDocuments(this.textOf(file))
        .filter(isFields)
        .flatMap((each) => (each.kind === 'List' ? list(each.items).map(fields) : [each]));
    } catch {
      documents = [];
    }
    this.parsed.set(file, documents);
    return documents;
  }

  kustomizeFileIn(folder: string): string | undefined {
    return ['kustomization.yaml', 'kustomization.yml', 'Kustomization']
      .map((name) => normalisePath(`${folder}/${name}`))
      .find((file) => this.files.has(file));
  }

  /**
   * Finds the line of an object's field. If the file lacks the field, it returns the line of the nearest
   * parent field.
   */
  locate(file: string, { kind, name }: Subject, field: string[]): FileLine {
    const lineCounter = new LineCounter();
    const sameKind = parseAllDocuments(this.textOf(file), {
      lineCounter,
      uniqueKeys: false,
    }).filter((each) => each.get('kind') === kind);
    const nameIn = (each: (typeof sameKind)[number]): string =>
      text(each.getIn(['metadata', 'name']));
    // The build may have added a prefix or a suffix to the object's name, so fall back to a partial match.
    let node: unknown = (
      sameKind.find((each) => nameIn(each) === name) ??
      sameKind.find((each) => name.includes(nameIn(each))) ??
      sameKind[0]
    )?.contents;
    let offset = 0;
    for (const key of field.length > 0 ? field : ['metadata', 'name']) {
      const pair = isMap(node)
        ? node.items.find((item) => isScalar(item.key) && item.key.value === key)
        : undefined;
      if (!isScalar(pair?.key)) break;
      [offset, node] = [pair.key.range?.[0] ?? offset, pair.value];
    }
    return { file, line: Math.max(lineCounter.linePos(offset).line, 1) };
  }

  get commentedOutMarkers(): FileFacts['commentedOut'] {
    return [...this.files]
      .filter(([file, content]) => isReadByController(file) && content.includes('imagepolicy'))
      .flatMap(([file, content]) =>
        content.split('\n').flatMap((line, index) => {
          const policy = /^\s*#/.test(line) && MARKER_LIKE.test(line) && readComment(line).policy;
          return policy ? [{ file, line: index + 1, policy }] : [];
        }),
      );
  }

  private plantProbes(file: string, markers: Marker[]): void {
    const lines = this.textOf(file).split('\n');
    for (const marker of markers) {
      const { field, value, problem, line } = marker;
      const [before = '', probe] = [lines[line - 1], `${PROBE}${this.probes.size}-tag`];
      const start = value ? before.lastIndexOf(value, before.search(/\s#/)) : -1;
      if (
        problem ||
        !value ||
        start < 0 ||
        suggestMarkerField(marker) ||
        (field !== 'image' && field !== 'tag')
      )
        continue;
      lines[line - 1] =
        before.slice(0, start) +
        (field === 'tag' ? probe : `${parseImageRef(value).name}:${probe}`) +
        before.slice(start + value.length);
      this.probes.set(marker, probe);
    }
    this.files.set(file, lines.join('\n'));
  }
}
