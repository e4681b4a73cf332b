-- A state file as version 1 wrote it. Every later version must still read this.
PRAGMA application_id = 1097754989;
PRAGMA user_version = 1;
CREATE TABLE records (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL,
    json TEXT NOT NULL, UNIQUE (kind, name));
INSERT INTO records VALUES (1, 'avatar', 'old', '{"time":1700000000,"document":{
    "format":"anima-avatar","version":1,"avatar":"old","model":"demo","seed":"7","idle":false,
    "store":{"values":{"ParamAngleZ":12},"parts":{}},
    "plays":[{"motion":"Nod/0","layer":1,"loop":true,"time":0.25,"speed":0}],
    "mood":{"expression":"smile","weight":1,"duration":5},
    "toggles":[{"expression":"blush","weight":1}],
    "blink":{"auto":false},"breath":{"enabled":false}}}');
INSERT INTO records VALUES (2, 'scheduled', '4',
    '{"time":1700000002,"method":"avatar.move","params":{"avatar":"old","x":2}}');
INSERT INTO records VALUES (3, 'scheduled', '5',
    '{"time":1700000001,"method":"avatar.move","params":{"avatar":"old","x":1,"y":1}}');
INSERT INTO records VALUES (4, 'key', 'used',
    '{"command":"1","result":{"tick":3,"epoch":1700000000000000}}');
