// ISO weeks and seasons, on days counted from 1970-01-01.

const MILLISECONDS = 86_400_000;
const FIRST_WEEK_OF_SEASON = 40;

export const toDate = (day) => new Date(day * MILLISECONDS);
export const isoDate = (day) => toDate(day).toISOString().slice(0, 10);
export const dayOf = (year, month, date) => Date.UTC(year, month, date) / MILLISECONDS;
export const today = () => Math.floor(Date.now() / MILLISECONDS);
export const mondayOf = (day) => day - ((day + 3) % 7);

export function isoWeek(day) {
  const thursday = mondayOf(day) + 3;
  const year = toDate(thursday).getUTCFullYear();
  return { year, week: Math.floor((thursday - dayOf(year, 0, 1)) / 7) + 1 };
}

// In a year without a week 53, week 52 stands for it.
function mondayOfWeek(year, week) {
  return Math.min(mondayOf(dayOf(year, 0, 4)) + 7 * (week - 1), mondayOf(dayOf(year, 11, 28)));
}

export function mondayYearsBefore(day, years) {
  const { year, week } = isoWeek(day);
  return mondayOfWeek(year - years, week);
}

// A season is known by the year in which it starts.
export function seasonOf(day) {
  const { year, week } = isoWeek(day);
  return week >= FIRST_WEEK_OF_SEASON ? year : year - 1;
}

export const seasonStart = (season) => mondayOfWeek(season, FIRST_WEEK_OF_SEASON);
export const seasonName = (season) => `${season}/${String(season + 1).slice(2)}`;
