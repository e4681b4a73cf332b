import assert from 'node:assert/strict';
import { it } from 'node:test';

import { startCluster } from '../e2e/support/cluster.mjs';
import { ANY_HTTP_PORT } from '../e2e/support/daemon.mjs';
import { tempFolder, tinyModel } from '../e2e/support/files.mjs';
import { button, inBrowser, newPage, picture, STILL } from './support.mjs';

inBrowser('the dashboard of a relay', () => {
  it('draws an avatar whose model it lacks, drains its node, and misses NATS', async (t) => {
    const models = tempFolder(tinyModel('tiny', ['ParamAngleX']));
    const nodes = { a: { models }, b: { models }, edge: { relay: true, http: ANY_HTTP_PORT } };
    const cluster = await startCluster(t, { nodes });
    const edge = cluster.node('edge');
    await edge.call('avatar.spawn', { avatar: 'one', model: 'tiny', node: 'a', ...STILL });
    const page = await newPage(t);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on('dialog', (dialog) => dialog.accept());
    await page.goto(edge.http);
    await button(page, 'one tiny a').waitFor();
    await page.getByText('this node has no copy of the model "tiny"').waitFor();

    await button(page, 'Drain a').press('Enter');
    await button(page, 'one tiny b').waitFor();
    await button(page, 'Undo the drain of a').waitFor();
    await page.locator('#events').getByText('avatar.adopted').waitFor();
    const before = await picture(page);
    await edge.call('param.set', { avatar: 'one', values: { ParamAngleX: 10 } });
    await picture(page, ({ hash }) => hash !== before.hash);

    await page.goto(`${edge.http}view/one`);
    await picture(page);

    await page.goto(edge.http);
    await cluster.nats.stop();
    await page.getByText('The node edge cannot reach NATS').waitFor();
    assert.deepEqual(faults, []);
  });
});
