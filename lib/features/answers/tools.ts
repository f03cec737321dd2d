// The tools that an AI assistant can call over MCP. Each tool answers with a few lines of text, built from
// the same operations that the pages use.
import { whatHappened, whatIsWrong, whatRunsWhere } from './fleet-tools';
import { whereIsTag, whyThisTag } from './tag-tools';

export const TOOLS = [whatIsWrong, whereIsTag, whyThisTag, whatRunsWhere, whatHappened] as const;
