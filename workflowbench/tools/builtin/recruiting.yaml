format_version: 1
domain: recruiting
artifacts:
  applicant_tracker: the applicant tracking system
  job_requisition: the job requisition
  company_calendar: the company calendar
  salary_survey: the salary survey
  job_applications: job applications
  candidate_profiles: candidate profiles
  role_criteria: criteria for the role
  candidate_scores: candidate scores
  candidate_shortlist: a candidate shortlist
  interviewer_slots: free interview slots
  interview_schedule: an interview schedule
  interview_invitations: draft invitations
  invitation_receipt: a receipt for the invitations
  pay_benchmarks: pay benchmarks
  salary_band: a salary band
  job_advert: a job advert
  job_posting_receipt: a receipt for the job posting
  talent_pool_receipt: a receipt for the talent pool update
  hiring_document: a hiring document
tools:
  - name: fetch_referred_applications
    description: Fetches the applications that came through employee referrals.
    operation: fetch
    capability: referral_application_lookup
    needs: [applicant_tracker]
    gives: job_applications
    parameters:
      - name: applied_after
        type: string
        description: Earliest application date to include.
        examples: ["2025-02-01", "2025-05-15", "2025-08-01"]
    reliability: 0.97
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - take the referred applicants
      - start from the people our staff recommended

  - name: fetch_career_site_applications
    description: Fetches the applications submitted on the careers site.
    operation: fetch
    capability: career_site_application_lookup
    needs: [applicant_tracker]
    gives: job_applications
    parameters:
      - name: applied_after
        type: string
        description: Earliest application date to include.
        examples: ["2025-02-01", "2025-05-15", "2025-08-01"]
    reliability: 0.88
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - take the careers site applicants
      - start from the people who applied directly
  - name: export_career_site_applicants
    alternative_to: fetch_career_site_applications
    description: Exports careers site applications from the tracker's reporting database.
    reliability: 0.87
    error_codes: [timeout, unavailable, credentials_expired]

  - name: fetch_agency_applications
    description: Fetches the applications submitted by recruitment agencies.
    operation: fetch
    capability: agency_application_lookup
    needs: [applicant_tracker]
    gives: job_applications
    parameters:
      - name: applied_after
        type: string
        description: Earliest application date to include.
        examples: ["2025-02-01", "2025-05-15", "2025-08-01"]
    reliability: 0.83
    error_codes: [unavailable, credentials_expired]
    requests:
      - take the agency applicants
      - start from the people that headhunters put forward

  - name: parse_resumes
    description: Extracts the skills and work history from each applicant's CV.
    operation: parse
    capability: resume_parsing
    needs: [job_applications]
    gives: candidate_profiles
    parameters: []
    reliability: 0.93
    error_codes: [unavailable, crashed]
    requests:
      - parse the cvs
      - turn the applications into profiles
  - name: parse_resumes_with_api
    alternative_to: parse_resumes
    description: Extracts skills and work history from CVs with a hosted parser.
    reliability: 0.94
    error_codes: [timeout, unavailable, credentials_expired]

  - name: extract_essential_criteria
    description: Extracts only the must-have requirements from a requisition.
    operation: parse
    capability: essential_criteria_extraction
    needs: [job_requisition]
    gives: role_criteria
    parameters: []
    reliability: 0.99
    error_codes: [timeout, unavailable]
    requests:
      - go by the must-have requirements only
      - leave the nice-to-haves out of the criteria

  - name: extract_full_criteria
    description: Extracts both the essential and the desirable requirements from a requisition.
    operation: parse
    capability: full_criteria_extraction
    needs: [job_requisition]
    gives: role_criteria
    parameters: []
    reliability: 0.87
    error_codes: [timeout, unavailable]
    requests:
      - go by the full wish list for the role
      - count the nice-to-haves in the criteria too
  - name: extract_full_criteria_with_llm
    alternative_to: extract_full_criteria
    description: Lists a requisition's essential and desirable requirements with a hosted language model.
    reliability: 0.82
    error_codes: [unavailable, credentials_expired]

  - name: score_skill_match
    description: Scores each candidate on how well their skills meet the criteria.
    operation: compute
    capability: skill_scoring
    needs: [candidate_profiles, role_criteria]
    gives: candidate_scores
    parameters: []
    reliability: 0.96
    error_codes: [timeout, unavailable, crashed]
    requests:
      - score the candidates on skills
      - judge the applicants by what they can do
  - name: score_skills_with_taxonomy_api
    alternative_to: score_skill_match
    description: Scores each candidate's skills against the criteria with a skills taxonomy service.
    reliability: 0.89
    error_codes: [rate_limited, unavailable, credentials_expired]

  - name: score_relevant_experience
    description: Scores each candidate on their years of relevant work.
    operation: compute
    capability: experience_scoring
    needs: [candidate_profiles, role_criteria]
    gives: candidate_scores
    parameters: []
    reliability: 0.91
    error_codes: [timeout, crashed]
    requests:
      - score the candidates on experience
      - judge the applicants by their years in similar jobs

  - name: score_certifications
    description: Scores each candidate on the relevant certificates that they hold.
    operation: compute
    capability: certification_scoring
    needs: [candidate_profiles, role_criteria]
    gives: candidate_scores
    parameters: []
    reliability: 0.92
    error_codes: [timeout, unavailable, crashed]
    requests:
      - score the candidates on certifications
      - judge the applicants by their formal qualifications
  - name: verify_credentials_with_api
    alternative_to: score_certifications
    description: Scores each candidate's certificates with a credential checking service.
    reliability: 0.85
    error_codes: [timeout, rate_limited, unavailable, credentials_expired]

  - name: shortlist_top_overall
    description: Keeps the highest-scoring candidates regardless of location.
    operation: rank
    capability: overall_shortlisting
    needs: [candidate_scores]
    gives: candidate_shortlist
    parameters:
      - name: shortlist_size
        type: integer
        description: Number of candidates to keep.
        examples: [3, 5, 10]
    reliability: 0.90
    error_codes: [timeout, unavailable]
    requests:
      - shortlist the best candidates overall
      - pick the top scorers wherever they live

  - name: shortlist_top_per_office
    description: Keeps the highest-scoring candidates for each office.
    operation: rank
    capability: per_office_shortlisting
    needs: [candidate_scores]
    gives: candidate_shortlist
    parameters:
      - name: shortlist_size
        type: integer
        description: Number of candidates to keep.
        examples: [3, 5, 10]
    reliability: 0.95
    error_codes: [timeout, unavailable]
    requests:
      - shortlist the best candidates for each office
      - pick the top scorers location by location
  - name: rank_within_office_sql
    alternative_to: shortlist_top_per_office
    description: Keeps the top scorers for each office with a SQL window query.
    reliability: 0.90
    error_codes: [timeout, unavailable, crashed]

  - name: find_hiring_manager_slots
    description: Finds the times at which the hiring manager is free.
    operation: fetch
    capability: hiring_manager_availability
    needs: [company_calendar]
    gives: interviewer_slots
    parameters:
      - name: week_starting
        type: string
        description: Monday of the interview week.
        examples: ["2025-09-08", "2025-10-06"]
    reliability: 0.83
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - have the hiring manager do the interviews
      - use the hiring manager's free time
  - name: query_manager_caldav
    alternative_to: find_hiring_manager_slots
    description: Reads the hiring manager's free times over CalDAV.
    reliability: 0.89
    error_codes: [unavailable, credentials_expired]

  - name: find_panel_slots
    description: Finds the times at which the whole interview panel is free.
    operation: fetch
    capability: panel_availability
    needs: [company_calendar]
    gives: interviewer_slots
    parameters:
      - name: week_starting
        type: string
        description: Monday of the interview week.
        examples: ["2025-09-08", "2025-10-06"]
    reliability: 0.84
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - have the full panel do the interviews
      - use the times when every panel member is free

  - name: assign_interview_slots
    description: Assigns each shortlisted candidate a free interview slot.
    operation: join
    capability: interview_scheduling
    needs: [candidate_shortlist, interviewer_slots]
    gives: interview_schedule
    parameters:
      - name: interview_minutes
        type: integer
        description: Length of each interview in minutes.
        examples: [30, 45, 60]
    reliability: 0.92
    error_codes: [unavailable, crashed]
    requests:
      - schedule the interviews
      - give each candidate a time slot
  - name: solve_interview_timetable
    alternative_to: assign_interview_slots
    description: Assigns candidates to free interview slots with a constraint solver.
    reliability: 0.98
    error_codes: [unavailable, crashed]

  - name: draft_video_invitations
    description: Drafts invitations to interviews held by video call.
    operation: render
    capability: video_invitation_drafting
    needs: [interview_schedule]
    gives: interview_invitations
    parameters: []
    reliability: 0.84
    error_codes: [timeout, unavailable]
    requests:
      - make the interviews remote
      - word the invitations for a video call

  - name: draft_onsite_invitations
    description: Drafts invitations to interviews at the office, with directions.
    operation: render
    capability: onsite_invitation_drafting
    needs: [interview_schedule]
    gives: interview_invitations
    parameters: []
    reliability: 0.86
    error_codes: [timeout, unavailable]
    requests:
      - hold the interviews in person
      - word the invitations for an office visit
  - name: mail_merge_onsite_invitations
    alternative_to: draft_onsite_invitations
    description: Runs a mail merge to draft invitations to in-person interviews.
    reliability: 0.88
    error_codes: [timeout, unavailable, crashed]

  - name: send_interview_invitations
    description: Sends each candidate their invitation with a calendar entry.
    operation: send
    capability: invitation_sending
    needs: [interview_invitations]
    gives: invitation_receipt
    parameters:
      - name: reply_address
        type: string
        description: Address to which candidates reply.
        examples: ["talent@example.com", "hiring@example.com"]
    side_effect: true
    reliability: 0.94
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - send out the invitations
      - invite the candidates to interview

  - name: fetch_median_pay
    description: Fetches the market's median pay for each role in a city.
    operation: fetch
    capability: median_pay_lookup
    needs: [salary_survey]
    gives: pay_benchmarks
    parameters:
      - name: office_city
        type: string
        description: City in which the job is based.
        examples: ["Berlin", "Toronto", "Singapore"]
    reliability: 0.81
    error_codes: [timeout, rate_limited, credentials_expired]
    requests:
      - pitch pay at the market median
      - pay what a typical employer pays

  - name: fetch_upper_quartile_pay
    description: Fetches the market's upper quartile pay for each role in a city.
    operation: fetch
    capability: upper_quartile_pay_lookup
    needs: [salary_survey]
    gives: pay_benchmarks
    parameters:
      - name: office_city
        type: string
        description: City in which the job is based.
        examples: ["Berlin", "Toronto", "Singapore"]
    reliability: 0.90
    error_codes: [timeout, rate_limited, unavailable]
    requests:
      - pitch pay at the upper quartile
      - pay what the better-paying employers pay
  - name: query_top_quartile_compensation
    alternative_to: fetch_upper_quartile_pay
    description: Reads a city's upper quartile pay from the compensation database.
    reliability: 0.86
    error_codes: [timeout, unavailable, credentials_expired]

  - name: compute_salary_band
    description: Computes a role's salary range from its criteria and market pay.
    operation: compute
    capability: salary_band_computation
    needs: [pay_benchmarks, role_criteria]
    gives: salary_band
    parameters: []
    reliability: 0.80
    error_codes: [timeout, unavailable]
    requests:
      - work out the salary range
      - set a pay band for the role

  - name: write_short_job_advert
    description: Writes a one-paragraph advert with the criteria and the salary range.
    operation: render
    capability: short_advert_writing
    needs: [salary_band, role_criteria]
    gives: job_advert
    parameters: []
    reliability: 0.98
    error_codes: [timeout, unavailable, crashed]
    requests:
      - write a brief job advert
      - keep the job ad to one paragraph
  - name: draft_short_advert_with_llm
    alternative_to: write_short_job_advert
    description: Drafts a one-paragraph job advert with a hosted language model.
    reliability: 0.99
    error_codes: [timeout, rate_limited, unavailable]

  - name: write_detailed_job_advert
    description: Writes a full-page advert with duties, criteria and the salary range.
    operation: render
    capability: detailed_advert_writing
    needs: [salary_band, role_criteria]
    gives: job_advert
    parameters: []
    reliability: 0.85
    error_codes: [timeout, crashed]
    requests:
      - write a detailed job advert
      - make the job ad a full page

  - name: post_to_public_job_boards
    description: Publishes an advert on public job boards.
    operation: write
    capability: public_job_posting
    needs: [job_advert]
    gives: job_posting_receipt
    parameters:
      - name: listing_days
        type: integer
        description: Days for which the advert stays up.
        examples: [14, 30, 60]
    side_effect: true
    reliability: 0.95
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - advertise the job publicly
      - put the ad on external job boards
  - name: syndicate_job_feed
    alternative_to: post_to_public_job_boards
    description: Publishes an advert on public job boards through a syndication feed.
    reliability: 0.96
    error_codes: [timeout, rate_limited, unavailable]

  - name: post_to_internal_job_board
    description: Publishes an advert on the intranet for current staff.
    operation: write
    capability: internal_job_posting
    needs: [job_advert]
    gives: job_posting_receipt
    parameters:
      - name: listing_days
        type: integer
        description: Days for which the advert stays up.
        examples: [14, 30, 60]
    side_effect: true
    reliability: 0.97
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - advertise the job internally
      - put the ad on the staff intranet

  - name: add_to_talent_pool
    description: Adds shortlisted candidates to a talent pool in the tracker.
    operation: update
    capability: talent_pool_updating
    needs: [candidate_shortlist, applicant_tracker]
    gives: talent_pool_receipt
    parameters:
      - name: pool_name
        type: string
        description: Talent pool to add to.
        examples: ["future-openings", "engineering-pipeline"]
    side_effect: true
    reliability: 0.91
    error_codes: [timeout, unavailable, credentials_expired]
    requests:
      - add the shortlist to the talent pool
      - keep these candidates on file for later roles
  - name: import_talent_pool_csv
    alternative_to: add_to_talent_pool
    description: Adds shortlisted candidates to a talent pool through the tracker's CSV import.
    reliability: 0.93
    error_codes: [timeout, unavailable, credentials_expired]

  - name: render_hiring_brief
    description: Writes a brief that sets candidate scores beside the role's salary range.
    operation: render
    capability: hiring_brief_rendering
    needs: [candidate_scores, salary_band]
    gives: hiring_document
    parameters: []
    reliability: 0.92
    error_codes: [timeout, unavailable, crashed]
    requests:
      - write a hiring brief
      - sum up the applicant field for the hiring committee

  - name: render_hiring_budget_request
    description: Writes a budget request that prices the best-scoring candidates within the salary range.
    operation: render
    capability: budget_request_rendering
    needs: [candidate_scores, salary_band]
    gives: hiring_document
    parameters: []
    reliability: 0.82
    error_codes: [timeout, crashed]
    requests:
      - write a budget request for the hire
      - make the case to finance for funding the role
