// The dashboard's page. A panel is a function from the Dashboard to an element.
import { connect } from '/client/index.js';
import { decodeName, token } from './address.js';
import { Dashboard } from './dashboard.js';
import { el } from './dom.js';
import { actionsPanel } from './panels/actions.js';
import { avatarsPanel } from './panels/avatars.js';
import { clusterBanner, clusterPanel } from './panels/cluster.js';
import { connectionBadge } from './panels/connection.js';
import { eventsPanel } from './panels/events.js';
import { loadPanel } from './panels/load.js';
import { noticeBar } from './panels/notice.js';
import { obsPanel } from './panels/obs.js';
import { parametersPanel } from './panels/parameters.js';
import { picturePanel } from './panels/picture.js';
import { plotPanel } from './panels/plot.js';
import { askForTokenWhenRefused } from './panels/sign-in.js';
import { pluginsPanel } from './panels/plugins.js';
import { timelinePanel } from './panels/timeline.js';
import { trackersPanel } from './panels/trackers.js';
import { warningsPanel } from './panels/warnings.js';

const COLUMNS = {
  start: [avatarsPanel, clusterPanel, trackersPanel, pluginsPanel, obsPanel, loadPanel, warningsPanel],
  middle: [picturePanel, actionsPanel, timelinePanel, plotPanel],
  end: [parametersPanel, eventsPanel],
};

const dashboard = new Dashboard(connect(undefined, { token }));
askForTokenWhenRefused(dashboard);

document.querySelector('header')?.append(connectionBadge(dashboard), noticeBar(dashboard));
document.querySelector('main')?.before(clusterBanner(dashboard));
for (const [name, panels] of Object.entries(COLUMNS)) {
  const column = el('div', { class: `column ${name}` }, ...panels.map((make) => make(dashboard)));
  document.querySelector('main')?.append(column);
}

// The choice lives in the address, so that a reload or a bookmark keeps it.
const chooseFromAddress = () => dashboard.choose(decodeName(location.hash.slice(1)) || null);
dashboard.on('avatar', (avatar) => {
  history.replaceState(null, '', `#${encodeURIComponent(avatar ?? '')}`);
  document.title = avatar === null ? 'Anima' : `${avatar} · Anima`;
});
addEventListener('hashchange', chooseFromAddress);
chooseFromAddress();
