format_version: 1
domain: computation
artifacts:
  lab_instrument: the lab instrument
  calibration_service: the calibration service
  experiment_protocol: the experiment protocol
  raw_readings: raw readings
  calibration_curve: a calibration curve
  calibrated_signal: a calibrated signal
  smoothed_signal: a smoothed signal
  signal_spectrum: a spectrum
  fitted_model: a fitted model
  fit_residuals: residuals
  coefficient_intervals: confidence intervals
  simulated_paths: simulated trajectories
  alarm_limits: alarm limits
  controller_receipt: a receipt for the controller update
  model_registry_receipt: a receipt for the registered model
  lab_notebook_receipt: a receipt for the notebook entry
  diagnostic_figure: a diagnostic figure
tools:
  - name: read_temperature_channel
    description: Reads a run's temperature samples from the instrument.
    operation: read
    capability: temperature_reading
    needs: [lab_instrument]
    gives: raw_readings
    parameters:
      - name: run_label
        type: string
        description: Label of the experimental run.
        examples: ["run-041", "run-107", "pilot-03"]
    reliability: 0.83
    error_codes: [unavailable, credentials_expired]
    requests:
      - read the temperature channel
      - start from the thermometer's samples
  - name: download_temperature_log
    alternative_to: read_temperature_channel
    description: Downloads a run's temperature samples from the data historian.
    reliability: 0.97
    error_codes: [timeout, rate_limited, unavailable]

  - name: read_pressure_channel
    description: Reads a run's pressure samples from the instrument.
    operation: read
    capability: pressure_reading
    needs: [lab_instrument]
    gives: raw_readings
    parameters:
      - name: run_label
        type: string
        description: Label of the experimental run.
        examples: ["run-041", "run-107", "pilot-03"]
    reliability: 0.86
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - read the pressure channel
      - start from the pressure gauge's samples

  - name: read_strain_channel
    description: Reads a run's strain samples from the instrument.
    operation: read
    capability: strain_reading
    needs: [lab_instrument]
    gives: raw_readings
    parameters:
      - name: run_label
        type: string
        description: Label of the experimental run.
        examples: ["run-041", "run-107", "pilot-03"]
    reliability: 0.92
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - read the strain channel
      - start from the strain gauge's samples
  - name: decode_strain_tdms_file
    alternative_to: read_strain_channel
    description: Decodes a run's strain samples from the instrument's TDMS file.
    reliability: 0.88
    error_codes: [timeout, unavailable, crashed]

  - name: fetch_factory_calibration
    description: Fetches the calibration that the manufacturer supplied.
    operation: fetch
    capability: factory_calibration_lookup
    needs: [calibration_service]
    gives: calibration_curve
    parameters: []
    reliability: 0.87
    error_codes: [timeout, rate_limited, credentials_expired]
    requests:
      - use the factory calibration
      - go by the manufacturer's calibration

  - name: fetch_field_calibration
    description: Fetches the latest calibration made on site.
    operation: fetch
    capability: field_calibration_lookup
    needs: [calibration_service]
    gives: calibration_curve
    parameters: []
    reliability: 0.88
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - use the on-site calibration
      - go by our own latest calibration
  - name: query_site_calibration_records
    alternative_to: fetch_field_calibration
    description: Reads the latest on-site calibration from the laboratory database.
    reliability: 0.84
    error_codes: [timeout, unavailable, credentials_expired]

  - name: apply_calibration
    description: Converts raw readings to physical units with a calibration curve.
    operation: transform
    capability: signal_calibration
    needs: [raw_readings, calibration_curve]
    gives: calibrated_signal
    parameters: []
    reliability: 0.98
    error_codes: [timeout, unavailable]
    requests:
      - calibrate the readings
      - convert the readings to physical units
  - name: interpolate_calibration_table
    alternative_to: apply_calibration
    description: Converts raw readings to physical units by interpolating a calibration curve.
    reliability: 0.90
    error_codes: [unavailable, crashed]

  - name: smooth_with_moving_average
    description: Replaces each sample with the mean of its neighbours.
    operation: clean
    capability: moving_average_smoothing
    needs: [calibrated_signal]
    gives: smoothed_signal
    parameters:
      - name: window_size
        type: integer
        description: Number of samples in the moving window.
        examples: [5, 11, 25]
    reliability: 0.87
    error_codes: [timeout, unavailable]
    requests:
      - smooth with a moving average
      - even out the noise with a rolling mean
  - name: convolve_boxcar_kernel
    alternative_to: smooth_with_moving_average
    description: Computes a signal's moving average by convolution with a flat kernel.
    reliability: 0.93
    error_codes: [timeout, unavailable, crashed]

  - name: smooth_with_median_filter
    description: Replaces each sample with the median of its neighbours.
    operation: clean
    capability: median_smoothing
    needs: [calibrated_signal]
    gives: smoothed_signal
    parameters:
      - name: window_size
        type: integer
        description: Number of samples in the moving window.
        examples: [5, 11, 25]
    reliability: 0.89
    error_codes: [timeout, unavailable]
    requests:
      - smooth with a median filter
      - remove the spikes with a rolling median

  - name: compute_amplitude_spectrum
    description: Computes the amplitude at each frequency with a Fourier transform.
    operation: compute
    capability: amplitude_spectrum_analysis
    needs: [calibrated_signal]
    gives: signal_spectrum
    parameters:
      - name: sample_rate_hz
        type: integer
        description: Samples taken each second.
        examples: [100, 500, 2000]
    reliability: 0.94
    error_codes: [unavailable, crashed]
    requests:
      - get the amplitude spectrum
      - see how large the swing is at each frequency

  - name: compute_power_density
    description: Estimates the power spectral density with Welch's method.
    operation: compute
    capability: power_density_analysis
    needs: [calibrated_signal]
    gives: signal_spectrum
    parameters:
      - name: sample_rate_hz
        type: integer
        description: Samples taken each second.
        examples: [100, 500, 2000]
    reliability: 0.86
    error_codes: [unavailable, crashed]
    requests:
      - get the power spectral density
      - see how the power is spread over frequencies
  - name: run_welch_on_cluster
    alternative_to: compute_power_density
    description: Estimates the power spectral density as a job on the compute cluster.
    reliability: 0.99
    error_codes: [timeout, unavailable, credentials_expired]

  - name: fit_linear_trend
    description: Fits a straight line to a signal by least squares.
    operation: compute
    capability: linear_fitting
    needs: [smoothed_signal]
    gives: fitted_model
    parameters: []
    reliability: 0.96
    error_codes: [timeout, unavailable]
    requests:
      - fit a straight line
      - model the trend as linear
  - name: solve_linear_fit_qr
    alternative_to: fit_linear_trend
    description: Fits a straight line to a signal by QR decomposition.
    reliability: 0.99
    error_codes: [timeout, unavailable, crashed]

  - name: fit_exponential_decay
    description: Fits an exponential decay curve to a signal.
    operation: compute
    capability: exponential_fitting
    needs: [smoothed_signal]
    gives: fitted_model
    parameters: []
    reliability: 0.91
    error_codes: [unavailable, crashed]
    requests:
      - fit an exponential decay
      - model the trend as dying away exponentially
  - name: fit_decay_with_solver_api
    alternative_to: fit_exponential_decay
    description: Fits an exponential decay curve with a hosted nonlinear solver.
    reliability: 0.95
    error_codes: [rate_limited, unavailable]

  - name: fit_logistic_curve
    description: Fits an S-shaped logistic curve to a signal.
    operation: compute
    capability: logistic_fitting
    needs: [smoothed_signal]
    gives: fitted_model
    parameters: []
    reliability: 0.95
    error_codes: [timeout, unavailable, crashed]
    requests:
      - fit a logistic curve
      - model the trend as s-shaped

  - name: compute_residuals
    description: Subtracts a model's predictions from the measured signal.
    operation: compute
    capability: residual_computation
    needs: [fitted_model, calibrated_signal]
    gives: fit_residuals
    parameters: []
    reliability: 0.91
    error_codes: [timeout, unavailable]
    requests:
      - work out the residuals
      - see how far the data lie from the fit

  - name: bootstrap_intervals
    description: Estimates intervals for a model's coefficients by resampling its residuals.
    operation: compute
    capability: bootstrap_estimation
    needs: [fitted_model, fit_residuals]
    gives: coefficient_intervals
    parameters:
      - name: confidence_level
        type: number
        description: Coverage of the interval.
        examples: [0.9, 0.95, 0.99]
    reliability: 0.96
    error_codes: [timeout, unavailable, crashed]
    requests:
      - bootstrap the uncertainty
      - get error bars by resampling
  - name: bootstrap_on_cluster
    alternative_to: bootstrap_intervals
    description: Runs the bootstrap for a model's coefficient intervals on the compute cluster.
    reliability: 0.84
    error_codes: [timeout, rate_limited, unavailable]

  - name: compute_wald_intervals
    description: Derives intervals for a model's coefficients from their standard errors.
    operation: compute
    capability: wald_estimation
    needs: [fitted_model, fit_residuals]
    gives: coefficient_intervals
    parameters:
      - name: confidence_level
        type: number
        description: Coverage of the interval.
        examples: [0.9, 0.95, 0.99]
    reliability: 0.85
    error_codes: [timeout, unavailable]
    requests:
      - get the uncertainty from the standard errors
      - get error bars from the normal approximation

  - name: run_monte_carlo
    description: Simulates many future trajectories of a model under a protocol.
    operation: compute
    capability: trajectory_simulation
    needs: [fitted_model, experiment_protocol]
    gives: simulated_paths
    parameters:
      - name: horizon_steps
        type: integer
        description: Number of steps to simulate ahead.
        examples: [50, 200, 1000]
    reliability: 0.92
    error_codes: [timeout, unavailable, crashed]
    requests:
      - simulate what happens next
      - run the model forward many times
  - name: submit_monte_carlo_batch
    alternative_to: run_monte_carlo
    description: Simulates a model's future trajectories on a cloud batch service.
    reliability: 0.89
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: derive_peak_limits
    description: Derives alarm limits from the highest simulated values.
    operation: aggregate
    capability: peak_limit_derivation
    needs: [simulated_paths]
    gives: alarm_limits
    parameters:
      - name: safety_margin
        type: number
        description: Fraction kept in reserve below the limit.
        examples: [0.05, 0.1, 0.2]
    reliability: 0.85
    error_codes: [timeout, unavailable]
    requests:
      - base the limits on the peak level
      - derive limits for how high the value may go

  - name: derive_slew_limits
    description: Derives alarm limits from the fastest simulated changes.
    operation: aggregate
    capability: slew_limit_derivation
    needs: [simulated_paths]
    gives: alarm_limits
    parameters:
      - name: safety_margin
        type: number
        description: Fraction kept in reserve below the limit.
        examples: [0.05, 0.1, 0.2]
    reliability: 0.80
    error_codes: [timeout, unavailable]
    requests:
      - base the limits on the rate of change
      - derive limits for how fast the value may move
  - name: scan_path_gradients
    alternative_to: derive_slew_limits
    description: Differentiates simulated trajectories to derive rate-of-change alarm limits.
    reliability: 0.98
    error_codes: [timeout, unavailable, crashed]

  - name: write_limits_to_controller
    description: Writes alarm limits to the instrument's controller.
    operation: update
    capability: controller_limit_writing
    needs: [alarm_limits, lab_instrument]
    gives: controller_receipt
    parameters: []
    side_effect: true
    reliability: 0.90
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - load the limits into the controller
      - arm the instrument with the new limits

  - name: register_staging_model
    description: Registers a model and its intervals for trial use in staging.
    operation: write
    capability: staging_model_registration
    needs: [fitted_model, coefficient_intervals]
    gives: model_registry_receipt
    parameters:
      - name: model_name
        type: string
        description: Name under which the model is registered.
        examples: ["rig-response", "bench-drift"]
    side_effect: true
    reliability: 0.82
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - register the model for staging
      - file the model as a trial version

  - name: register_production_model
    description: Registers a model and its intervals as the production version.
    operation: write
    capability: production_model_registration
    needs: [fitted_model, coefficient_intervals]
    gives: model_registry_receipt
    parameters:
      - name: model_name
        type: string
        description: Name under which the model is registered.
        examples: ["rig-response", "bench-drift"]
    side_effect: true
    reliability: 0.82
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - register the model for production
      - make the model the live version
  - name: push_production_model_cli
    alternative_to: register_production_model
    description: Pushes a model and its intervals to the registry's production stage from the command line.
    reliability: 0.93
    error_codes: [timeout, unavailable, credentials_expired]

  - name: add_lab_notebook_entry
    description: Adds a spectrum to the electronic lab notebook.
    operation: write
    capability: lab_notebook_recording
    needs: [signal_spectrum]
    gives: lab_notebook_receipt
    parameters:
      - name: notebook_page
        type: string
        description: Lab notebook page to write to.
        examples: ["Rig characterisation", "Stability study"]
    side_effect: true
    reliability: 0.97
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]
    requests:
      - record the spectrum in the lab notebook
      - write the frequency analysis up in the notebook
  - name: import_into_lab_notebook
    alternative_to: add_lab_notebook_entry
    description: Adds a spectrum to the electronic lab notebook through its import service.
    reliability: 0.81
    error_codes: [timeout, unavailable, credentials_expired]

  - name: plot_residual_histogram
    description: Draws a histogram of residuals beside the signal's spectrum.
    operation: render
    capability: residual_histogram_plotting
    needs: [fit_residuals, signal_spectrum]
    gives: diagnostic_figure
    parameters:
      - name: figure_dpi
        type: integer
        description: Resolution of the figure in dots per inch.
        examples: [150, 300, 600]
    reliability: 0.94
    error_codes: [unavailable, crashed]
    requests:
      - plot a histogram of the residuals
      - show the misfit in bins
  - name: plot_histogram_with_gnuplot
    alternative_to: plot_residual_histogram
    description: Draws a histogram of residuals beside the spectrum with gnuplot.
    reliability: 0.92
    error_codes: [timeout, unavailable]

  - name: plot_residual_quantiles
    description: Draws a Q-Q plot of residuals beside the signal's spectrum.
    operation: render
    capability: residual_quantile_plotting
    needs: [fit_residuals, signal_spectrum]
    gives: diagnostic_figure
    parameters:
      - name: figure_dpi
        type: integer
        description: Resolution of the figure in dots per inch.
        examples: [150, 300, 600]
    reliability: 0.88
    error_codes: [timeout, crashed]
    requests:
      - draw a q-q plot of the residuals
      - plot the misfit against normal quantiles
