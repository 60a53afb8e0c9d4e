package generated

// liveValues is what the Secrets in use have in the place of the noted values.
type liveValues struct {
	// values holds the value in use, which is never empty, by the noted value.
	values map[string]string
	// places holds the keys that have the value in use, by the noted value.
	places map[string][]Place
	// owners holds the position of the draw that each value in use has gone to.
	owners map[string]int
}

// findLive goes through the whole values before the embedded ones, since those cannot be misread.
func findLive(noted index, rendered []Secret, inUse map[string]Secret) liveValues {
	live := liveValues{values: map[string]string{}, places: map[string][]Place{}, owners: map[string]int{}}
	for _, secret := range rendered {
		for _, key := range secret.keys() {
			if f, whole := noted.whole[secret.Data[key]]; whole {
				live.add(f, Place{ID: secret.ID, Key: key, Text: inUse[secret.ID].Data[key]})
			}
		}
	}
	for _, secret := range rendered {
		for _, key := range secret.keys() {
			text := secret.Data[key]
			liveText := inUse[secret.ID].Data[key]
			if _, whole := noted.whole[text]; whole || liveText == "" {
				continue
			}
			for _, found := range findEmbedded(parse(noted, text, live.values), liveText) {
				live.add(found.form, Place{ID: secret.ID, Key: key, Text: found.live, Embedded: true})
			}
		}
	}
	return live
}

// add notes what a place has in the stead of a form. The first value for each wins.
func (l liveValues) add(f form, place Place) {
	value := f.encoding.read(place.Text)
	if value == "" {
		return
	}
	if owner, taken := l.owners[value]; taken && owner != f.draw && place.Embedded {
		return
	}
	if l.values[f.value] == "" {
		l.values[f.value] = value
		l.owners[value] = f.draw
	}
	if l.values[f.value] == value {
		l.places[f.value] = append(l.places[f.value], place)
	}
}
