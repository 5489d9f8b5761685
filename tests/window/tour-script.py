"""Draws the marks of a class, and has a slip in its last line."""

marks = {"Ada": 14, "Ben": 9, "Cleo": 17, "Dev": 12}

bars = ""
for index, (name, mark) in enumerate(marks.items()):
    bars += f'<rect x="60" y="{12 + 26 * index}" width="{14 * mark}" height="18" fill="teal"/>'
    bars += f'<text x="12" y="{26 + 26 * index}" font-size="14">{name}</text>'
    print(f"{name:5} {'#' * mark}")
with open("marks.svg", "w") as chart:
    chart.write(f'<svg xmlns="http://www.w3.org/2000/svg" width="320" height="120">{bars}</svg>')
with open("marks.csv", "w") as table:
    table.writelines(f"{name},{mark}\n" for name, mark in [("name", "mark"), *marks.items()])

print("The mean is " + sum(marks.values()) / len(marks))
