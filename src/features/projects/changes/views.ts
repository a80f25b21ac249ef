import * as z from 'zod';

const CommitId = z.string().regex(/^([\da-f]{40}|[\da-f]{64})$/, 'Give the whole id of a commit.');

const ChangedFile = z.object({
  path: z.string(),
  oldPath: z.string().nullable().describe('Where it was, if it was renamed'),
  status: z.enum(['added', 'modified', 'deleted', 'renamed']),
  added: z.int().describe('Lines'),
  removed: z.int(),
  isBinary: z.boolean(),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

export const ChangeView = z
  .object({
    id: z.string(),
    agentId: z.string(),
    project: z.string(),
    branch: z.string(),
    base: z.string().describe('The branch that it would be merged into'),
    head: z.string().describe('Its latest commit. Send this back with whatever you do to it'),
    state: z
      .enum(['open', 'taken', 'published', 'merged', 'discarded'])
      .describe('The last two are final. A new commit makes the others open again'),
    isRevised: z.boolean().describe('It has had an earlier head'),
    title: z.string(),
    chatId: z.string().nullable().describe('Where it was last reported, and where comments go'),
    turnId: z.string().nullable().describe('The turn that last worked on it'),
    commits: z
      .array(
        z.object({ id: z.string(), subject: z.string(), author: z.string(), createdAt: z.iso.datetime() }),
      )
      .describe('The latest 100, oldest first. There are none if all of its work is uncommitted'),
    files: z.array(ChangedFile).describe('The first 300'),
    totals: z.object({ commits: z.int(), files: z.int(), added: z.int(), removed: z.int() }),
    uncommitted: z.array(z.object({ path: z.string() })).describe('The first 300. No action includes them'),
    conflicts: z
      .array(z.string())
      .nullable()
      .describe('The paths that conflict with the base. Empty if it merges, and null if git cannot tell'),
    reviewedHead: z.string().nullable().describe('The commit that was last commented on'),
    takenAs: z.string().nullable().describe("Its branch in the user's repository"),
    publication: z
      .object({
        state: z.enum(['sending', 'sent', 'failed']),
        url: z.string().nullable().describe('The pull request'),
        error: z.string().nullable().describe('Why the last try failed'),
      })
      .nullable(),
    createdAt: z.iso.datetime(),
    updatedAt: z.iso.datetime(),
  })
  .meta({ id: 'Change' });
export type ChangeView = z.infer<typeof ChangeView>;

export const DiffQuery = z.object({
  head: CommitId.optional().describe('One of its earlier heads, in place of the latest'),
  since: CommitId.optional().describe('Only what is new since this earlier head, such as reviewedHead'),
  uncommitted: z.stringbool().optional().describe('What is not committed, in place of what is'),
  path: z.string().optional().describe('Only this file, as for one whose patch was left out'),
});
export type DiffQuery = z.infer<typeof DiffQuery>;

export const DiffView = z
  .object({
    head: z.string(),
    files: z.array(
      ChangedFile.extend({
        patch: z
          .string()
          .nullable()
          .describe(
            'As git prints it, from "diff --git" on. Null for a binary, and past 5,000 changed lines',
          ),
      }),
    ),
    totals: z.object({ files: z.int(), added: z.int(), removed: z.int() }),
  })
  .meta({ id: 'Diff' });
export type DiffView = z.infer<typeof DiffView>;

export const Reviewed = z.object({ head: CommitId.describe('The commit that you reviewed') });

export const Review = Reviewed.extend({
  text: z.string().default('').describe('About the change as a whole'),
  comments: z
    .array(
      z.object({
        path: z.string().min(1),
        line: z.int().min(1),
        side: z.enum(['new', 'old']).default('new').describe('old for a line that was removed'),
        text: z.string().trim().min(1),
      }),
    )
    .max(100)
    .default([]),
  since: CommitId.optional().describe('That of the diff whose old lines are meant'),
});
export type Review = z.infer<typeof Review>;

export const ReviewSent = z.object({ chatId: z.string(), messageId: z.string(), turnId: z.string() });
export type ReviewSent = z.infer<typeof ReviewSent>;
