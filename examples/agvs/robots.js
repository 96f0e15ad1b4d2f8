// Starts virtual robots, to stand in for real ones. They are those of Siemens' vda-5050-lib (MIT licence).
//   node robots.js BROKER FLEET.json [SPEED]
// With a SPEED, they live so many times as fast. Give `muster serve` the same `--speed`.
const {readFileSync} = require("node:fs");
const {AgvController, VirtualAgvAdapter} = require("vda-5050-lib");

const [brokerUrl, fleetFile, speed = "1"] = process.argv.slice(2);
const timeLapse = Number(speed);

// The library still looks for instant actions under their name of version 1.
class Controller extends AgvController {
  _processInstantActions(message) {
    super._processInstantActions({...message, instantActions: message.actions});
  }
}

// A real robot keeps its load when it is switched off and on, and says whether it has one.
class Vehicle extends VirtualAgvAdapter {
  attach(context) {
    super.attach(context);
    this.controller.updatePartialState(this.options.isLoaded ? this._loadAdded() : {loads: []});
  }
}

function robot({serial, node, x, y, speed = 1, charge = 100, reach = 1000, minutesToCharge = 3, isLoaded = false}) {
  const client = {interfaceName: "uagv", vdaVersion: "2.0.0", transport: {brokerUrl}};
  const controller = {agvAdapterType: Vehicle, publishStateInterval: 1000, publishVisualizationInterval: 0};
  return new Controller({manufacturer: "virtual", serialNumber: serial}, client, controller, {
    initialPosition: {mapId: "floor", x, y, theta: 0, lastNodeId: node},
    vehicleSpeed: speed,
    initialBatteryCharge: charge,
    batteryMaxReach: reach,
    fullBatteryChargeTime: minutesToCharge / 60,
    isLoaded,
    timeLapse,
    tickRate: Math.min(20 * timeLapse, 200),  // each lane takes a tick or two longer than it should
  });
}

const robots = JSON.parse(readFileSync(fleetFile, "utf8")).map(robot);
Promise.all(robots.map(each => each.start())).then(() => console.log(`${robots.length} robots are online.`));
