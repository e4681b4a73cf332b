// One avatar on a transparent page. An audience sees this, so it never shows a message.
import { connect } from '/client/index.js';
import { token, viewedAvatar } from './address.js';
import { everyFrame } from './canvas.js';
import { Follower } from './follower.js';
import { Stage } from './picture/picture.js';

const follower = new Follower(connect(undefined, { token }), viewedAvatar());
const stage = new Stage(document.body, console.warn);

everyFrame(() => {
  follower.update();
  stage.show(follower.model, follower.frame);
});
