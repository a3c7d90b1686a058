format_version: 1
domain: observatory
tools:
  - {name: catalogue_target_lookup, description: "Resolves the name of a star, galaxy or nebula to its sky coordinates.", gives: target, parameters: [{name: object_name, type: string, description: "Name or catalogue designation."}]}
  - {name: transient_alert_selection, description: "Selects newly reported supernovae and other transient events.", gives: target, parameters: [{name: hours, type: integer, description: "Hours to look back."}]}
  - {name: near_earth_asteroid_selection, description: "Selects asteroids that are about to pass close to Earth.", gives: target}
  - {name: visibility_window_calculation, description: "Calculates when a target is high enough above the horizon to observe.", needs: [target], gives: window, parameters: [{name: min_altitude, type: number, description: "Lowest altitude in degrees."}]}
  - {name: telescope_time_reservation, description: "Reserves the telescope for a visibility window.", needs: [window], gives: reservation, side_effect: true, parameters: [{name: observer, type: string, description: "Person for whom the time is reserved."}]}
  - {name: live_weather_reading, description: "Reads the present wind, humidity and cloud from the site's sensors.", gives: weather}
  - {name: overnight_weather_forecast, description: "Predicts cloud cover and seeing for the coming night.", gives: weather}
  - {name: dome_opening, description: "Opens the dome shutter if the weather is safe.", needs: [weather], gives: dome_state, side_effect: true}
  - {name: dome_closure, description: "Closes the dome shutter and parks the telescope.", gives: dome_state, side_effect: true}
  - {name: camera_exposure_capture, description: "Takes new images of a target with the main camera.", needs: [target], gives: raw_frames, side_effect: true, parameters: [{name: seconds, type: number, description: "Exposure time in seconds."}, {name: filters, type: array, description: "Filters to use."}]}
  - {name: archived_frame_retrieval, description: "Retrieves earlier images of a target from the archive.", needs: [target], gives: raw_frames, parameters: [{name: year, type: integer, description: "Year of observation."}]}
  - {name: local_frame_import, description: "Loads FITS images from a folder on disk.", gives: raw_frames, parameters: [{name: folder, type: string, description: "Path of the folder."}]}
  - {name: frame_calibration, description: "Corrects raw images with bias, dark and flat frames.", needs: [raw_frames], gives: calibrated_frames, parameters: [{name: remove_cosmic_rays, type: boolean, description: "Whether to remove cosmic ray hits."}]}
  - {name: deep_image_stacking, description: "Aligns and combines calibrated frames into one deep image.", needs: [calibrated_frames], gives: stacked_image}
  - {name: light_curve_photometry, description: "Measures how an object's brightness changes across calibrated frames.", needs: [calibrated_frames], gives: light_curve}
  - {name: period_analysis, description: "Finds the repeating period in a light curve.", needs: [light_curve], gives: period}
  - {name: astrometric_position_measurement, description: "Measures an object's exact position in calibrated frames.", needs: [calibrated_frames], gives: positions}
  - {name: minor_planet_center_submission, description: "Reports measured positions to the Minor Planet Center.", needs: [positions], gives: submission, side_effect: true}
  - {name: public_gallery_posting, description: "Posts a stacked image in the observatory's public gallery.", needs: [stacked_image], gives: gallery_post, side_effect: true, parameters: [{name: caption, type: string, description: "Caption under the image."}]}
