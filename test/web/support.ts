import axe from 'axe-core';
import {
  type Browser,
  type BrowserContext,
  type BrowserContextOptions,
  chromium,
  type Page,
} from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { CHROMIUM } from '../support/chromium.ts';
import { describeWith } from '../support/needs.ts';

export const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true };

interface Site {
  api: { url: string };
  signInLink(): Promise<string> | string;
}

interface Visit extends BrowserContextOptions {
  /** Another user's sign-in link, or `null` to come as a stranger. By default, the first admin's. */
  link?: string | null;
  /** Console errors that the test causes on purpose, such as /status of 409/. */
  expectedErrors?: RegExp;
  /** The test gives each press its own time. */
  isTimed?: boolean;
}

/**
 * The app drops a press that follows another within half a second, and a test is quicker than any person. So to the
 * page, presses come a second apart, however fast the machine is.
 */
const UNHURRIED = `{
  let now = 0;
  for (const { prototype } of [PointerEvent, KeyboardEvent]) {
    Object.defineProperty(prototype, 'timeStamp', { get: () => (now += 1000) });
  }
}`;

type Open = (site: Site, path?: string, visit?: Visit) => Promise<Page>;

/**
 * A suite in a real browser, against the built app. `open` gives a signed-in page in a profile of its own, and the
 * test fails on any console error, uncaught exception or breach of the content security policy there.
 */
export function describeInBrowser(name: string, body: (open: Open) => void) {
  describeWith(name, CHROMIUM, () => {
    let browser: Browser;
    beforeAll(async () => {
      browser = await chromium.launch({ executablePath: CHROMIUM.path });
    });
    afterAll(() => browser?.close());

    body(async (site, path = '/', { link, expectedErrors, isTimed, ...options } = {}) => {
      const context = await browser.newContext({
        baseURL: site.api.url,
        viewport: { width: 1280, height: 800 },
        locale: 'en-US',
        timezoneId: 'UTC',
        reducedMotion: 'reduce',
        ...options,
      });

      // Chromium reports each breach of the policy as a console error.
      const errors: string[] = [];
      context.on(
        'console',
        (message) => message.type() === 'error' && errors.push(`${message.text()} ${message.location().url}`),
      );
      context.on('weberror', (error) => errors.push(String(error.error().stack)));
      onTestFinished(async () => {
        await context.close();
        expect(errors.filter((error) => !expectedErrors?.test(error))).toEqual([]);
      });

      if (!isTimed) await context.addInitScript(UNHURRIED);
      const page = await context.newPage();
      if (link !== null) await redeem(context, link ?? (await site.signInLink()));
      await page.goto(path);
      return page;
    });
  });
}

/** Signs a browser in as following the link would, without loading the app for that. */
async function redeem(context: BrowserContext, link: string) {
  const { origin, searchParams } = new URL(link);
  const data = { token: searchParams.get('token') };
  const answer = await context.request.post(`${origin}/api/v1/session/link`, { data });
  const proof = JSON.stringify(answer.headers()['retinue-proof']);
  await context.addInitScript(`if (origin === '${origin}') localStorage['retinue proof'] ??= ${proof}`);
}

/** The themes differ only in colour, so every rule runs in one of them, and those about colour in both. */
const THEMES = [
  ['dark', { runOnly: ['color-contrast', 'link-in-text-block'] }],
  ['light', {}],
] as const;

/** Fails on any finding of axe, however minor, in either theme. */
export async function expectAccessible(page: Page) {
  if (!(await page.evaluate('!!globalThis.axe'))) await page.evaluate(axe.source);

  for (const [colorScheme, rules] of THEMES) {
    await page.emulateMedia({ colorScheme });
    await page.evaluate(
      'Promise.allSettled(document.getAnimations().map((animation) => animation.finished))',
    );

    // Describing what passed, and sending that out of the page, takes longer than the checks.
    const options = JSON.stringify({ ...rules, preload: false, resultTypes: ['violations'] });
    const violations = await page.evaluate<axe.Result[]>(
      `axe.run(${options}).then(({ violations }) => violations)`,
    );
    const findings = violations.flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    );
    expect(findings, `at ${page.url()}, in the ${colorScheme} theme`).toEqual([]);
  }
}
