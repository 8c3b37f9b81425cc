# Further keys of the site. Each rule asks for what the plugin's own permission callback does.
routes:
  - {match: "GET /club/v1/events", requires: []}
  - {match: "GET /club/v1/events/{id}", requires: []}
  - {match: "POST /club/v1/events", requires: [edit_posts]}
  - {match: "GET /club/v1/tickets", requires: [manage_club]}
  - {match: "POST /club/v1/reset", requires: [manage_club]}
abilities:
  club/add-event: {requires: [edit_posts]}
fields:
  club_motto: {requires: [edit_posts]}
