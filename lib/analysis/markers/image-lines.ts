import { linesOutsideStrings } from './loose-lines';
import type { ImageLine } from './marker';

const IMAGE_FIELD =
  /^ *(?:- +)*["']?(?:image|repository|newName)["']?:\s+(?:&\S+ +)?(["']?)([^\s"']{1,300})\1(?:\s+#.*|\s*)$/;
const REFERENCE =
  /^(?:(?:[a-z\d][a-z\d-]*|[A-Za-z\d-]+\.[A-Za-z\d.-]+|\[[a-f\d:]+\])(?::\d+)?\/)?[a-z\d][a-z\d._/-]*(?::\w[\w.-]*)?(?:@\w+:[a-f\d]+)?$/;
const NO_IMAGE = /^(?:true|false|null|[\d.]+)$|\.(?:png|jpe?g|gif|svg|webp|git)$/;
const SCAN_TARGET = /^kind: +["']?ImageRepository\b/;

/**
 * Finds the lines that set a container image. An ImageRepository's `image` is skipped, because it names the
 * image to scan and never needs a marker.
 */
export function imageLinesIn(file: string, content: string): ImageLine[] {
  const found: ImageLine[] = [];
  let documentStart = 0;
  let isScanTarget = false;
  for (const { line, text } of linesOutsideStrings(content)) {
    if (text.startsWith('---')) [documentStart, isScanTarget] = [found.length, false];
    if (SCAN_TARGET.test(text)) [found.length, isScanTarget] = [documentStart, true];
    const image = isScanTarget ? undefined : IMAGE_FIELD.exec(text)?.[2];
    if (image && REFERENCE.test(image) && !NO_IMAGE.test(image)) found.push({ file, line, image });
  }
  return found;
}
