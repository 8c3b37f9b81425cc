package ceilingmap

// This file has the rules for what a site says of its types, taxonomies and statuses.

// readIndex follows WP_REST_Server::get_index.
func (r *resolution) readIndex() {
	if !r.holds("upload_files") {
		r.Hide = []string{"image_sizes", "image_size_threshold", "image_strip_meta", "image_max_bit_depth"}
	}
}

// readKeyed judges one entry, named by a capture, or each entry of the list.
func (r *resolution) readKeyed(action, capture string, see func(key string) caps) {
	if key, ok := r.match.Captures[capture]; ok {
		r.need(action, see(key))
		return
	}
	r.Rows = &Rows{Keyed: true, need: func(_ int64, key string) Need { return r.rowNeed(action, see(key)) }}
}

func (r *resolution) editType(name string) caps {
	if t := r.Map.postType(name); t != nil {
		return all(t.caps.of("edit_posts"))
	}
	return unknown
}

func (r *resolution) termCap(name, generic string) caps {
	if t := r.taxonomy(name); t != nil {
		return all(t.caps.of(generic))
	}
	return unknown
}

func (r *resolution) readTypes() {
	if r.editContext() {
		r.need("Reading post types with context=edit", r.anyEditor)
		r.readKeyed("Reading this post type with context=edit", "type", r.editType)
	}
}

func (r *resolution) readTaxonomies() {
	if !r.editContext() {
		return
	}
	assign := func(name string) caps { return r.termCap(name, "assign_terms") }
	typeName, _ := r.params.Text("type")
	var assignAny caps
	if t := r.Map.postType(typeName); t != nil {
		for _, name := range t.taxonomies {
			assignAny = assignAny.or(assign(name))
		}
	} else if r.params.Empty("type") {
		for _, t := range r.taxonomies {
			assignAny = assignAny.or(assign(t.name))
		}
	}
	if len(r.match.Captures) == 0 {
		r.need("Reading taxonomies with context=edit", assignAny)
	}
	r.readKeyed("Reading this taxonomy with context=edit", "taxonomy", assign)
}

func (r *resolution) readStatuses() {
	if r.editContext() && len(r.match.Captures) == 0 {
		r.need("Reading statuses with context=edit", r.anyEditor)
	}
	r.readKeyed("Reading a status that is not public", "status", func(name string) caps {
		if r.statuses[name].public {
			return anyone
		}
		return r.anyEditor
	})
}

// readViewConfig follows WP_REST_View_Config_Controller::get_required_capability.
func (r *resolution) readViewConfig() {
	const action = "Reading this view's configuration"
	name, _ := r.params.Text("name")
	switch kind, _ := r.params.Text("kind"); {
	case kind == "postType":
		r.need(action, r.editType(name))
	case kind == "taxonomy":
		r.need(action, r.termCap(name, "manage_terms"))
	case kind == "root":
		r.need(action, all("manage_options"))
	case plainWord.MatchString(kind):
		r.need(action, all("edit_posts"))
	default:
		r.need(action, unknown)
	}
}
