package generated

// liveValues is what the Secrets in use have in the place of the noted values.
type liveValues struct {
	noted index
	// values holds the value in use, which is never empty, by the noted value.
	values map[string]string
	// places holds the keys that have the value in use, by the noted value.
	places map[string][]Place
}

// findLive goes through the whole values before the embedded ones, since those cannot be misread.
func findLive(noted index, rendered []Secret, inUse map[string]Secret) liveValues {
	live := liveValues{noted: noted, values: map[string]string{}, places: map[string][]Place{}}
	for _, secret := range rendered {
		live.addWhole(secret, inUse[secret.ID])
	}
	for _, secret := range rendered {
		live.addEmbedded(secret, inUse[secret.ID])
	}
	return live
}

// addWhole reads the keys that hold one value and nothing else.
func (l liveValues) addWhole(rendered, live Secret) {
	for _, key := range rendered.keys() {
		place := Place{ID: rendered.ID, Key: key, Text: live.Data[key]}
		switch text := rendered.Data[key]; {
		case l.noted.has(text):
			l.add(text, place.Text, place)
		case l.noted.isDecoded(text):
			l.add(toBase64(text), toBase64(place.Text), place)
		}
	}
}

// addEmbedded reads the keys that hold values in a longer text, such as a URL or a configuration file.
func (l liveValues) addEmbedded(rendered, live Secret) {
	for _, key := range rendered.keys() {
		text := rendered.Data[key]
		if l.noted.has(text) {
			continue
		}
		for _, m := range findEmbedded(l.noted, text, live.Data[key]) {
			l.add(m.value, m.inUse, Place{ID: rendered.ID, Key: key, Text: m.inUse, Embedded: true})
		}
	}
}

// add notes the value in use for a noted value. If two places disagree, the first wins.
func (l liveValues) add(value, inUse string, place Place) {
	if inUse == "" {
		return
	}
	if l.values[value] == "" {
		l.values[value] = inUse
	}
	if l.values[value] != inUse {
		return
	}
	l.places[value] = append(l.places[value], place)
	// Of all conversions, only b64enc can be undone.
	if source := fromBase64(value); l.noted.has(source) {
		l.add(source, fromBase64(inUse), place)
	}
}
