//! Expands groups and instances into a list of leaf objects.

use std::collections::BTreeMap;

use super::memory::ensure_geometry_fits;
use crate::compile::motion::TransformNode;
use crate::scene::limits::{MAX_NESTING_DEPTH, MAX_OBJECTS};
use crate::scene::{Invalid, Object, Shape};

/// One occurrence of a leaf object, which is an object that is neither a group nor an instance.
pub(super) struct ExpandedInstance<'a> {
    pub field_path: String,
    /// The index of the first object of `hierarchy` in the scene.
    pub root_index: u32,
    /// The groups and instances that lead to the object, outermost first, and last the object itself.
    pub hierarchy: Vec<&'a Object>,
}

impl<'a> ExpandedInstance<'a> {
    pub fn leaf_object(&self) -> &'a Object {
        self.hierarchy[self.hierarchy.len() - 1]
    }

    /// Returns `field` of the innermost object in the hierarchy that sets it.
    pub fn find_inherited_value<T>(&self, field: impl Fn(&'a Object) -> Option<T>) -> Option<T> {
        self.hierarchy.iter().rev().find_map(|&object| field(object))
    }

    /// Returns the innermost name outside any prototype, so that instances do not share their prototype's name.
    pub fn find_own_name(&self) -> Option<&'a str> {
        let own_objects = self.hierarchy.split_inclusive(|object| matches!(object.shape, Shape::Instance(_))).next()?;
        own_objects.iter().rev().find_map(|object| object.name.as_deref())
    }

    pub fn collect_transform_nodes(&self) -> Vec<TransformNode<'a>> {
        self.hierarchy
            .iter()
            .map(|object| TransformNode { static_transform: object.transform().affine(), keyframes: &object.keyframes })
            .collect()
    }
}

pub(super) fn expand_instances(objects: &[Object]) -> Result<Vec<ExpandedInstance<'_>>, Invalid> {
    let mut expander = InstanceExpander::default();
    expander.register_names(objects, "objects");
    // Nested instances multiply, so a first pass counts them before anything is allocated.
    expander.visit_objects(objects, "objects")?;
    ensure_geometry_fits(expander.leaf_count, 0)?;
    expander.instances = Some(Vec::with_capacity(expander.leaf_count));
    expander.visit_count = 0;
    expander.visit_objects(objects, "objects")?;
    Ok(expander.instances.unwrap_or_default())
}

#[derive(Default)]
struct InstanceExpander<'a> {
    /// Every object of each name, with its path. A name may repeat as long as no instance uses it.
    objects_by_name: BTreeMap<&'a str, Vec<(&'a Object, String)>>,
    object_stack: Vec<&'a Object>,
    instances: Option<Vec<ExpandedInstance<'a>>>,
    root_index: u32,
    visit_count: usize,
    /// The leaf objects that the first pass found.
    leaf_count: usize,
}

impl<'a> InstanceExpander<'a> {
    fn register_names(&mut self, objects: &'a [Object], field_path: &str) {
        for (index, object) in objects.iter().enumerate() {
            if let Some(name) = &object.name {
                self.objects_by_name.entry(name).or_default().push((object, format!("{field_path}[{index}]")));
            }
            if let Shape::Group(group) = &object.shape {
                self.register_names(&group.objects, &format!("{field_path}[{index}].shape.objects"));
            }
        }
    }

    fn visit_objects(&mut self, objects: &'a [Object], field_path: &str) -> Result<(), Invalid> {
        let mut visible_objects = objects.iter().enumerate().filter(|(_, object)| !object.hidden);
        visible_objects.try_for_each(|(index, object)| {
            if self.object_stack.is_empty() {
                self.root_index = index as u32;
            }
            self.visit_object(object, format!("{field_path}[{index}]"))
        })
    }

    fn visit_object(&mut self, object: &'a Object, path: String) -> Result<(), Invalid> {
        if self.object_stack.iter().any(|&outer| std::ptr::eq(outer, object)) {
            return Err(Invalid::new(path, "holds an instance of itself"));
        }
        if self.object_stack.len() == MAX_NESTING_DEPTH {
            return Err(Invalid::new(path, format!("is nested in more than {MAX_NESTING_DEPTH} groups and instances")));
        }
        self.visit_count += 1;
        if self.visit_count > MAX_OBJECTS {
            return Err(Invalid::new(path, format!("makes the scene expand to more than {MAX_OBJECTS} objects")));
        }
        self.object_stack.push(object);
        match &object.shape {
            Shape::Group(group) => self.visit_objects(&group.objects, &format!("{path}.shape.objects"))?,
            Shape::Instance(instance) => {
                let (prototype, path) = self.find_prototype(&instance.of, &path)?;
                self.visit_object(prototype, path)?;
            }
            _ => match &mut self.instances {
                Some(instances) => instances.push(ExpandedInstance {
                    field_path: path,
                    root_index: self.root_index,
                    hierarchy: self.object_stack.clone(),
                }),
                None => self.leaf_count += 1,
            },
        }
        self.object_stack.pop();
        Ok(())
    }

    fn find_prototype(&self, name: &str, field_path: &str) -> Result<(&'a Object, String), Invalid> {
        let reference_path = || format!("{field_path}.shape.of");
        match self.objects_by_name.get(name).map_or(&[][..], Vec::as_slice) {
            [] => {
                Err(Invalid::from_unknown_name(reference_path(), "object", name, self.objects_by_name.keys().copied()))
            }
            [entry] => Ok(entry.clone()),
            [(_, first_path), (_, second_path), ..] => {
                Err(Invalid::new(reference_path(), format!("both {first_path} and {second_path} are named `{name}`")))
            }
        }
    }
}
