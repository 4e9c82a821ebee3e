CREATE TABLE planets (name TEXT, radius_km INTEGER, year_days INTEGER, has_rings INTEGER);

INSERT INTO planets VALUES
    ('Mercury', 2440, 88, 0),
    ('Venus', 6052, 225, 0),
    ('Earth', 6371, 365, 0),
    ('Mars', 3390, 687, 0),
    ('Jupiter', 69911, 4333, 1),
    ('Saturn', 58232, 10759, 1),
    ('Uranus', 25362, 30687, 1),
    ('Neptune', 24622, 60190, 1);
