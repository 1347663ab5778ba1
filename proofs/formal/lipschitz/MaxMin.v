(** A maximum of minima of functions that fit a target at pairs of points fits it everywhere. *)

From Coq Require Import Reals List Lra Psatz Classical.
From Lemmaformer Require Import RealFacts.
From Lemmaformer Require Export SlidesLemma4.
Import ListNotations.
Open Scope R_scope.

(** * The max-min construction *)

Section MaxMin.
  (** Only the points in P count. *)
  Variables (X : Type) (P : X -> Prop) (L : (X -> R) -> Prop) (f : X -> R) (e r : R).
  Hypothesis maxima : forall g h, L g -> L h -> L (fun x => Rmax (g x) (h x)).
  Hypothesis minima : forall g h, L g -> L h -> L (fun x => Rmin (g x) (h x)).
  Hypothesis pairs : forall p q, P p -> P q ->
    exists g, L g /\ Rabs (g p - f p) <= e /\ Rabs (g q - f q) <= e.

  Lemma least_through p anchors : P p -> Forall P anchors ->
    exists h, L h /\ f p - e <= h p /\ forall q, In q anchors -> h q <= f q + e.
  Proof.
    intros Hp. induction 1 as [|q anchors Hq _ (h & Lh & high & low)].
    - destruct (pairs p p Hp Hp) as (g & Lg & ?%Rabs_le_iff & _). exists g.
      repeat split; easy || lra.
    - destruct (pairs p q Hp Hq) as (g & Lg & ?%Rabs_le_iff & ?%Rabs_le_iff).
      exists (fun x => Rmin (g x) (h x)). repeat split; [auto | apply Rmin_glb; lra |].
      intros z [<- | ?%low]; unfold Rmin; destruct Rle_dec; lra.
  Qed.

  Lemma greatest_through anchors p ps : Forall P anchors -> P p -> Forall P ps ->
    exists H, L H /\ (forall z, In z ps -> f z - e <= H z) /\ forall q, In q anchors ->
      H q <= f q + e.
  Proof.
    intros all Hp. induction 1 as [|z ps Hz _ (H & LH & high & low)].
    - destruct (least_through p anchors Hp all) as (h & ? & _ & ?). now exists h.
    - destruct (least_through z anchors Hz all) as (h & Lh & high' & low').
      exists (fun x => Rmax (h x) (H x)). repeat split; [auto | | intros; apply Rmax_lub; auto].
      intros y [<- | ?%high]; unfold Rmax; destruct Rle_dec; lra.
  Qed.

  (** If each point has an anchor at which neither f nor any member of L is more than r off. *)
  Theorem max_min anchors : (exists g, L g) -> Forall P anchors ->
    (forall x, P x -> exists z, In z anchors /\ Rabs (f x - f z) <= r /\ forall g, L g ->
      Rabs (g x - g z) <= r) ->
    exists H, L H /\ forall x, P x -> Rabs (H x - f x) <= e + 2 * r.
  Proof.
    intros [g Lg] all net.
    destruct anchors as [|p ps]; [exists g; split; [easy|]; now intros x (z & [] & _)%net|].
    destruct (greatest_through _ p _ all (Forall_inv all) all) as (H & LH & high & low).
    exists H. split; [easy|]. intros x (z & Hz & near & steady)%net.
    specialize (high z Hz). specialize (low z Hz). specialize (steady H LH). split_Rabs; lra.
  Qed.
End MaxMin.

(** A value b that is at most G away from a can be moved by at most e, to less than G away. *)
Lemma make_room a b G e : Rabs (a - b) <= G -> 0 < G -> 0 < e -> exists b', Rabs (a - b') < G /\
  Rabs (b' - b) <= e.
Proof.
  intros near HG He. destruct (Rle_dec (Rabs (a - b)) e); [exists a; split_Rabs; lra|].
  destruct (Rle_dec a b); [exists (b - e) | exists (b + e)]; split_Rabs; lra.
Qed.

(** * Why each hypothesis is needed *)

Lemma max_min_steady a b a' b' D : Rabs (a - a') <= D -> Rabs (b - b') <= D ->
  Rabs (Rmax a b - Rmax a' b') <= D /\ Rabs (Rmin a b - Rmin a' b') <= D.
Proof. rewrite !Rabs_le_iff. unfold Rmax, Rmin. repeat destruct Rle_dec; lra. Qed.
