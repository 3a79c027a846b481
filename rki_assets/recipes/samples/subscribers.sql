-- Made-up people.
PRAGMA page_size = 1024;

CREATE TABLE cademycode_students (
    uuid INTEGER, name TEXT, dob TEXT, sex TEXT, contact_info TEXT, job_id TEXT,
    num_course_taken TEXT, current_career_path_id TEXT, time_spent_hrs TEXT
);
INSERT INTO cademycode_students VALUES
    (1, 'Ada Example', '1990-04-23', 'F', '{"mailing_address": "1 Sample Road, Testville", "email": "ada@example.com"}', '1.0', '2.0', '1.0', '1.5'),
    (2, 'Ben O''Sample', '1985-11-02', 'M', '{"mailing_address": "2 King''s Way, Testville", "email": "o''sample@example.com"}', '0.0', '4.0', '2.0', '10.25'),
    (3, 'Cleo Muster', '2001-01-30', 'N', '{"mailing_address": "3 Mock Lane, Testville", "email": "cleo@example.com"}', NULL, NULL, '1.0', '4.0'),
    (4, 'Dev Placeholder', '1972-07-15', 'M', '{"mailing_address": "4 Cut', '2.0', '9.0', NULL, NULL),
    (1, 'Ada Example', '1990-04-23', 'F', '{"mailing_address": "1 Sample Road, Testville", "email": "ada@example.com"}', '1.0', '2.0', '1.0', '1.5');

CREATE TABLE cademycode_courses (career_path_id INTEGER, career_path_name TEXT, hours_to_complete INTEGER);
INSERT INTO cademycode_courses VALUES (1, 'mapmaker', 14), (2, 'beekeeper', 31);

CREATE TABLE cademycode_student_jobs (job_id INTEGER, job_category TEXT, avg_salary INTEGER);
INSERT INTO cademycode_student_jobs VALUES
    (0, 'other', 41000), (1, 'gardener', 38000), (2, 'pilot', 97000), (2, 'pilot', 97000);
