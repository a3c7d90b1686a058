format_version: 1
domain: smart_home
tools:
  - {name: findRoom, description: "Finds a room of the home by its name.", gives: room, parameters: [{name: roomName, type: string, description: "Name of the room."}]}
  - {name: listOccupiedRooms, description: "Returns the rooms in which presence is currently detected.", gives: room}
  - {name: getRoomLights, description: "Returns the lights in a room and their state.", needs: [room], gives: light}
  - {name: setBrightness, description: "Switches lights on at a given level.", needs: [light], gives: lightChange, side_effect: true, parameters: [{name: percent, type: integer, description: "Level from 1 to 100."}]}
  - {name: turnLightsOff, description: "Switches lights off.", needs: [light], gives: lightChange, side_effect: true}
  - {name: getThermostat, description: "Returns the thermostat that controls a room, with its current setpoint.", needs: [room], gives: thermostat}
  - {name: setTargetTemperature, description: "Changes a thermostat's setpoint.", needs: [thermostat], gives: setpointChange, side_effect: true, parameters: [{name: degrees, type: number, description: "Degrees Celsius."}]}
  - {name: readAirSensors, description: "Reads temperature, humidity and CO2 in a room.", needs: [room], gives: airReading}
  - {name: findLock, description: "Finds a smart lock by door name and reports whether it is locked.", gives: lock, parameters: [{name: door, type: string, description: "Door name."}]}
  - {name: listUnlockedDoors, description: "Returns every lock that is currently open.", gives: lock}
  - {name: engageLock, description: "Locks a door. Remote unlocking is not offered.", needs: [lock], gives: lockReceipt, side_effect: true}
  - {name: getAccessLog, description: "Returns who opened a lock and when.", needs: [lock], gives: accessLog, parameters: [{name: hours, type: integer, description: "Hours to look back."}]}
  - {name: createGuestCode, description: "Creates a temporary keypad code for a lock.", needs: [lock], gives: guestCode, side_effect: true, parameters: [{name: guest, type: string, description: "Who it is for."}, {name: validDays, type: integer, description: "Days of validity."}]}
  - {name: findCamera, description: "Finds a camera by where it is mounted.", gives: camera, parameters: [{name: location, type: string, description: "Mounting place."}]}
  - {name: listMotionEvents, description: "Lists movement that a camera detected.", needs: [camera], gives: motionEvent}
  - {name: getEventClip, description: "Returns the video recorded for a motion event.", needs: [motionEvent], gives: clip}
  - {name: searchScenes, description: "Searches saved scenes.", gives: scene, parameters: [{name: sceneName, type: string, description: "Name of the scene."}]}
  - {name: activateScene, description: "Runs a scene now.", needs: [scene], gives: sceneRun, side_effect: true}
  - {name: scheduleScene, description: "Makes a scene run daily at a set time.", needs: [scene], gives: sceneRun, side_effect: true, parameters: [{name: time, type: string, description: "HH:MM."}]}
  - {name: getRoomPlugs, description: "Returns the smart plugs in a room.", needs: [room], gives: plug}
  - {name: getEnergyUse, description: "Reports the kilowatt-hours drawn through plugs.", needs: [plug], gives: energyReport}
  - {name: listLowBatteries, description: "Lists devices whose battery is nearly flat.", gives: batteryWarning}
