goals:
  referral_application_lookup:
    - I'd like to see the applications that came in on an employee's recommendation
  career_site_application_lookup:
    - I'd like to see the applications that came in through our own jobs page
  agency_application_lookup:
    - I'd like to see the applications that outside recruitment firms sent us
  resume_parsing:
    - I need each applicant's skills and work history in structured form
    - nobody has time to read all the résumés, so we want a profile of each person
  essential_criteria_extraction:
    - what are the non-negotiable requirements for this job?
  full_criteria_extraction:
    - I need everything the requisition asks for, essential and desirable alike
  skill_scoring:
    - I want to know how well each applicant's abilities fit the role
    - we need a skills-match rating for every candidate
  experience_scoring:
    - I want each applicant rated on how long they've done this kind of work
    - we need a rating of every candidate's relevant track record, in years
  certification_scoring:
    - I want each applicant rated on the certificates they hold
    - we need a rating of every candidate's professional credentials
  overall_shortlisting:
    - who are our strongest applicants, regardless of location?
    - I need a single company-wide shortlist
  per_office_shortlisting:
    - who are the strongest applicants at each of our sites?
    - every office needs a shortlist of its own
  hiring_manager_availability:
    - when does the manager who's hiring have room in the diary for interviews?
  panel_availability:
    - when could all the interviewers on the panel make it at once?
  interview_scheduling:
    - I need a timetable that says when each shortlisted person is being seen
    - everyone on the shortlist should have an interview time assigned
  video_invitation_drafting:
    - I'd like draft invites for interviews over video link
    - we're meeting candidates online, and need the invitations written but not yet sent
  onsite_invitation_drafting:
    - I'd like draft invites for interviews at our premises, with directions
    - we're meeting candidates face to face, and need the invitations written but not yet sent
  invitation_sending:
    - the shortlisted people should each receive an interview invite with a calendar entry
    - I want our chosen candidates to have heard from us about when their interview is
  median_pay_lookup:
    - what is the middle-of-the-market salary for each role?
  upper_quartile_pay_lookup:
    - what is the 75th percentile salary for each role?
  salary_band_computation:
    - I need to know the minimum and maximum we should pay for this job
    - what range of compensation suits the position?
  short_advert_writing:
    - I'd like a snappy ad for the vacancy, just a few lines
    - we need a single paragraph that advertises the role and its pay
  detailed_advert_writing:
    - I'd like a thorough ad for the vacancy, with duties, requirements and pay all spelled out
    - we need a long-form, page-length advert for the role
  public_job_posting:
    - job seekers everywhere should be able to find this vacancy on the big boards
    - I want the opening listed where people outside the company will see it
  internal_job_posting:
    - our own employees should be able to find this vacancy on the intranet
    - I want the opening listed for current staff only
  talent_pool_updating:
    - the best applicants should be saved in a talent pool, so we can come back to them
    - I don't want to lose track of the shortlisted people when future vacancies come up
  hiring_brief_rendering:
    - the hiring team needs a briefing paper with the candidates' scores next to the pay range
    - I'd like a brief on how the applicants stack up and what the role pays
  budget_request_rendering:
    - finance needs a funding request that shows what our best candidates would cost
    - I have to get the money for this hire approved, and need the request in writing
details:
  referral_application_lookup:
    - only people who came on an employee's recommendation are being considered
    - this round is for referrals
  career_site_application_lookup:
    - only people who came through our own jobs page are being considered
    - this round is for applications made on our careers website
  agency_application_lookup:
    - only people sent by outside recruitment firms are being considered
    - this round is for candidates from agencies
  essential_criteria_extraction:
    - only the job's non-negotiable requirements should count
    - whatever the requisition calls merely desirable is beside the point
  full_criteria_extraction:
    - all the job's requirements should count, essential and desirable alike
    - what the requisition lists as a bonus matters as well as the basics
  skill_scoring:
    - what makes a good candidate is having the right abilities
    - ratings should reflect the skills match
  experience_scoring:
    - what makes a good candidate is having done this kind of work for a long time
    - ratings should reflect years of relevant employment
  certification_scoring:
    - what makes a good candidate is holding the right certificates
    - ratings should reflect professional credentials
  overall_shortlisting:
    - there's a single company-wide shortlist
    - location plays no part in who makes the cut
  per_office_shortlisting:
    - every office gets a shortlist of its own
    - who makes the cut is decided separately at each of our sites
  hiring_manager_availability:
    - the only interviewer is the manager who's hiring
    - interviews have to fit the hiring manager's diary
  panel_availability:
    - all the interviewers on the panel have to attend
    - interviews have to fit the diaries of the entire panel
  video_invitation_drafting:
    - we'll be meeting them over video link
    - the interviews take place online
  onsite_invitation_drafting:
    - we'll be meeting them face to face
    - the interviews take place at our premises
  median_pay_lookup:
    - on salary we aim for the middle of the market
    - our pay benchmark is the 50th percentile
  upper_quartile_pay_lookup:
    - on salary we aim for the top quarter of the market
    - our pay benchmark is the 75th percentile
  short_advert_writing:
    - the ad should be just a few lines
    - a single snappy paragraph will do for the advert
  detailed_advert_writing:
    - the ad should spell out duties, requirements and pay thoroughly
    - we want the long-form, page-length kind of advert
values:
  applied_after: ["Applications count from {} on", "Anyone who applied before {} is out of scope"]
  shortlist_size: ["A shortlist has room for {} people", "{} names to a shortlist is plenty"]
  week_starting: ["Interviews are in the week of {}", "The interview week begins on {}"]
  interview_minutes: ["Each interview lasts {} minutes", "Allow {} minutes a candidate"]
  reply_address: ["Replies should go to {}", "Candidates can answer to {}"]
  office_city: ["The job is based in {}", "It's a role in our {} office"]
  listing_days: ["The ad should stay up for {} days", "The listing runs {} days"]
  pool_name: ['The pool is "{}"', 'They belong in the "{}" pool']
