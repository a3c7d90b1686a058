goals:
  temperature_reading:
    - I need the raw temperatures that the instrument logged
  pressure_reading:
    - can I have the unprocessed pressure measurements off the instrument?
  strain_reading:
    - I'd like the strain measurements just as the instrument logged them
  factory_calibration_lookup:
    - I need the calibration curve that the maker shipped with the device
  field_calibration_lookup:
    - I need the curve from the last time we calibrated here on the premises
  signal_calibration:
    - I'd like the measurements in real units instead of raw counts
    - we need a properly calibrated version of the signal
  moving_average_smoothing:
    - I'd like a quieter signal, where each point is the average of those around it
    - we need the trace with a sliding mean applied to it
  median_smoothing:
    - I'd like a cleaner signal, where each point is the median of those around it
    - we need the trace with a sliding median applied to it
  amplitude_spectrum_analysis:
    - I want to know the amplitude of each frequency component in the signal
    - we need a plain Fourier magnitude spectrum of the measurements
  power_density_analysis:
    - I want a Welch estimate of the signal's PSD
    - we need to know how much power the signal carries per hertz
  linear_fitting:
    - I'd like the least-squares line through the data
    - what slope and intercept describe this signal best?
  exponential_fitting:
    - I'd like the decaying exponential that best describes the data
    - we need a model of the signal as exponential fall-off
  logistic_fitting:
    - I'd like the sigmoid that best describes the data
    - we need a logistic growth model of the signal
  residual_computation:
    - I want to see what is left of the measurements once the model's predictions are subtracted
    - how far off is the model at each point? I need those residuals
  bootstrap_estimation:
    - the paper needs bootstrap confidence intervals on the coefficients
    - I'd like a range for each coefficient, based on resampled residuals
  wald_estimation:
    - the paper needs Wald confidence intervals on the coefficients
    - I'd like a range for each coefficient, based on its standard error
  trajectory_simulation:
    - I'd like a Monte Carlo picture of where the system could go from here
    - we need a bundle of possible future trajectories under the protocol
  peak_limit_derivation:
    - we need alarm thresholds that reflect the highest values the simulations reach
    - I'd like to know at what maximum level the alarm ought to trip
  slew_limit_derivation:
    - we need alarm thresholds that reflect the steepest changes in the simulations
    - I'd like to know at what slew rate the alarm ought to trip
  controller_limit_writing:
    - the instrument's controller should end up enforcing new alarm thresholds
    - I want fresh alarm settings active on the rig's controller
  staging_model_registration:
    - the model should be in the registry under staging, so that people can try it out
    - we want the fit and its intervals registered, but only for trial use
  production_model_registration:
    - the model should be in the registry as the one that production uses
    - we want the fit and its intervals registered as the official release
  lab_notebook_recording:
    - our electronic lab notebook needs an entry with the spectrum in it
    - colleagues should be able to find the spectrum when they open the lab book
  residual_histogram_plotting:
    - I'd like a diagnostic figure with the residuals as a histogram, next to the spectrum
    - the reviewer wants a binned chart of how the fit errors are distributed
  residual_quantile_plotting:
    - I'd like a diagnostic figure with a Q-Q panel for the residuals, next to the spectrum
    - the reviewer wants a quantile-quantile chart of the fit errors
details:
  temperature_reading:
    - the quantity we're studying is temperature
    - it's the record of how hot things got that matters here
  pressure_reading:
    - the quantity we're studying is pressure
    - it's the pressure sensor's record that matters here
  strain_reading:
    - the quantity we're studying is strain
    - it's the record of how much the specimen deformed that matters here
  factory_calibration_lookup:
    - the calibration to trust is the one the maker shipped
    - the vendor's original calibration curve still applies
  field_calibration_lookup:
    - the calibration to trust is the one we last did here on the premises
    - the most recent field calibration curve applies
  moving_average_smoothing:
    - noise should be dealt with by averaging neighbouring points
    - a sliding mean is the right smoother for this
  median_smoothing:
    - noise should be dealt with by taking the median of neighbouring points
    - a sliding median is the right smoother for this
  amplitude_spectrum_analysis:
    - the spectrum should show plain Fourier magnitudes
    - by spectrum I mean the amplitude of each frequency component
  power_density_analysis:
    - the spectrum should be a Welch PSD
    - by spectrum I mean power per hertz
  linear_fitting:
    - we expect the signal to follow a line of constant slope
    - the model is an ordinary linear regression
  exponential_fitting:
    - we expect the signal to fall off exponentially
    - the model is a decaying exponential
  logistic_fitting:
    - we expect the signal to follow a sigmoid
    - the model is logistic growth that levels off
  bootstrap_estimation:
    - its confidence intervals should be bootstrapped
    - the coefficients' ranges should come from resampled residuals
  wald_estimation:
    - its confidence intervals should be of the Wald kind
    - each coefficient's range should come from its standard error
  peak_limit_derivation:
    - the alarm is meant to guard against the reading getting too high
    - thresholds should reflect the maximum that the simulations reach
  slew_limit_derivation:
    - the alarm is meant to guard against the reading changing too quickly
    - thresholds should reflect the steepest slew in the simulations
values:
  run_label: ['The run is labelled "{}"', 'This concerns the experimental run "{}"']
  window_size: ["The window should span {} samples", "Smooth over {} samples at a time"]
  sample_rate_hz: ["We sampled at {} Hz", "There are {} samples to the second"]
  confidence_level: ["The intervals need a coverage of {}", "We work at a confidence of {}"]
  horizon_steps: ["The simulation should look {} steps ahead", "Our horizon is {} steps"]
  safety_margin: ["Keep a fraction of {} in reserve", "Allow a margin of {} for safety"]
  model_name: ['The model goes by "{}"', 'In the registry, the model is called "{}"']
  notebook_page: ['It belongs on the page "{}"', 'The notebook page is "{}"']
  figure_dpi: ["The figure has to be {} dpi", "The journal asks for {} dots per inch"]
