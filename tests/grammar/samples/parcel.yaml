language: en
intents:
  request:
    data:
      - sentences:
          - "<verb> {thing:what} [to {city}] (today;by air)"
          - "<verb> {1..3:count} {item}[s]"
        requires_context: {kind: post}
        slots:
          speed: "very fast"
  price:
    data:
      - sentences: ["what's the price of {note}"]
expansion_rules:
  verb: "(send|[re]weigh)"
lists:
  city:
    values: [São Paulo]
  thing:
    values:
      - {in: "this [big] parcel", out: P, context: {kind: post}}
      - {in: "this letter", out: L, context: {kind: post}}
      - {in: "this cake", context: {kind: food}}
  note: {wildcard: true}
skip_words: [please]
