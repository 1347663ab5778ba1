(** Functions that thin ones approximate within O(h^a), where h = 1 / (r^2 - 1) is the mesh.
    They are closed under sums and medians, and a factor of size h adds 1 to the order a. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Sums RealFacts Taylor Gadgets TernaryLayers Thin ThinGadgets.
Import ListNotations.
Open Scope R_scope.

(** Two digits in base r number the points 0, h, 2h, ..., 1 of an axis. *)
Definition parts (r : nat) : nat := (r * r - 1)%nat.
Definition mesh (r : nat) : R := / INR (parts r).

Lemma parts_spec r : (2 <= r)%nat -> (1 <= parts r /\ S (parts r) = r * r)%nat.
Proof. unfold parts. nia. Qed.

Lemma mesh_range r : (2 <= r)%nat -> 0 < mesh r <= 1.
Proof. intros Hr. now apply inverse_in_unit, INR_ge_1, parts_spec. Qed.

Lemma mesh_power_range r a : (2 <= r)%nat -> 0 <= a -> 0 < power (mesh r) a <= 1.
Proof.
  intros [One%INR_ge_1 _]%parts_spec Ha. unfold mesh. rewrite power_inverse by lra.
  now apply inverse_in_unit, power_ge_1.
Qed.

Lemma product_error_le_mesh r w a : (2 <= r <= w)%nat -> 0 <= a ->
  product_error w (above a) <= power (mesh r) a.
Proof.
  intros Hr Ha. destruct (parts_spec r ltac:(lia)) as [One%INR_ge_1 Square].
  assert (parts r <= w * w)%nat as Fine%le_INR by nia. rewrite mult_INR in Fine.
  unfold product_error, mesh. rewrite pow_inv, power_inverse, <- power_INR by lra.
  apply Rinv_le_contravar; [apply power_pos; lra|].
  apply Rle_trans with (power (INR w * INR w) a); [now apply power_le_base|].
  apply power_le_exponent; [lra | left; now apply above_spec].
Qed.

Section Nearness.
  Context {E : setting}.
  Implicit Types (y t : instance E -> point E -> R) (region : instance E -> point E -> Prop).

  Definition near region (a : R) y : Prop :=
    exists g C, thin (fun i x _ => g i x) /\ 0 <= C /\
      forall i x, region i x -> Rabs (g i x - y i x) <= C * power (mesh (base i)) a.

  Lemma near_close region a y y' C : near region a y -> 0 <= C ->
    (forall i x, region i x -> Rabs (y' i x - y i x) <= C * power (mesh (base i)) a) ->
    near region a y'.
  Proof.
    intros (g & C' & Hg & HC' & Near) HC Close. exists g, (C' + C). repeat split; [easy | lra |].
    intros i x Hx. specialize (Near i x Hx). specialize (Close i x Hx).
    rewrite Rabs_le_iff in *. lra.
  Qed.

  Lemma near_ext region region' a a' y y' : near region a y -> a' = a ->
    (forall i x, region' i x -> region i x /\ y' i x = y i x) -> near region' a' y'.
  Proof.
    intros (g & C & Hg & HC & Near) -> Same. exists g, C. repeat split; trivial.
    intros i x [Hx ->]%Same. now apply Near.
  Qed.

  Lemma near_Sum_over {A : Type} region a (l : list A) (y : A -> instance E -> point E -> R) :
    (forall w, In w l -> near region a (y w)) ->
    near region a (fun i x => Sum_over l (fun w => y w i x)).
  Proof.
    induction l as [|w l IH]; intros Each; cbn [Sum_over].
    - exists (fun _ _ => 0), 0. repeat split; [thin_formula | lra |]. intros. apply Rabs_le. lra.
    - destruct (Each w (or_introl eq_refl)) as (g & C & Hg & HC & First).
      destruct IH as (g' & C' & Hg' & HC' & Rest); [intros; apply Each; now right|].
      exists (fun i x => g i x + g' i x), (C + C'). repeat split; [thin_formula | lra |].
      intros i x Hx. specialize (First i x Hx). specialize (Rest i x Hx).
      rewrite Rabs_le_iff in *. lra.
  Qed.

  (** The median of three is right wherever two of them are. *)
  Lemma near_median (regions : nat -> instance E -> point E -> Prop) region a y :
    (forall j, (j <= 2)%nat -> near (regions j) a y) ->
    (forall i x, region i x -> two_of_three (fun j => regions j i x)) -> near region a y.
  Proof.
    intros Each Mostly. destruct (Each 0%nat ltac:(lia)) as (g0 & C0 & ? & ? & Near0).
    destruct (Each 1%nat ltac:(lia)) as (g1 & C1 & ? & ? & Near1).
    destruct (Each 2%nat ltac:(lia)) as (g2 & C2 & ? & ? & Near2).
    exists (fun i x => middle (g0 i x) (g1 i x) (g2 i x)), (C0 + C1 + C2).
    repeat split; [unfold middle; thin_formula | lra |]. intros i x Two%Mostly.
    apply (middle_error (fun j => match j with 0 => g0 | 1 => g1 | _ => g2 end%nat i x)).
    assert (Weaken : forall e C, e <= C * power (mesh (base i)) a -> C <= C0 + C1 + C2 ->
                                 e <= (C0 + C1 + C2) * power (mesh (base i)) a).
    { intros e C He HC. apply (Rle_trans _ _ _ He), Rmult_le_compat_r, HC. apply power_nonneg. }
    destruct Two as [[] | [[] | []]]; [left | right; left | right; right].
    all: split; (eapply Weaken; [eauto | lra]).
  Qed.

  Hypothesis span_moderate : moderate (@span E).

  (** On the region, t is a thin function, and at most h in size. *)
  Definition small region t : Prop :=
    exists g, thin (fun i x _ => g i x) /\
      forall i x, region i x -> g i x = t i x /\ Rabs (t i x) <= mesh (base i).

  Lemma near_times region a B y t : 0 <= a -> small region t -> near region a y ->
    (forall i x, region i x -> Rabs (y i x) <= B) -> near region (1 + a) (fun i x => t i x * y i x).
  Proof.
    intros Ha (t' & Ht & Small) (g & C & Hg & HC & Near) Bounded.
    (* In the unit U, both factors of the near product are at most 1. *)
    destruct (nat_above (Rabs B + C)) as [U HU]. pose proof (Rle_abs B). pose proof (Rabs_pos B).
    exists (fun i x => INR U * near_product (span i) (above (1 + a)) (t' i x) (/ INR U * g i x)).
    exists (INR U + C). repeat split; [| lra |].
    { thin_formula. apply thin_near_product; thin_formula. intros _. apply (INR_lt 0). simpl. lra. }
    intros i x Hx. destruct (Small i x Hx) as [-> Short]. specialize (Near i x Hx).
    pose proof (base_range i) as Range. pose proof (mesh_range _ (proj1 Range)).
    pose proof (mesh_power_range _ a (proj1 Range) Ha).
    assert (Unit : Rabs (/ INR U * g i x) <= 1).
    { rewrite <- (Rinv_l (INR U)) by lra. apply Rabs_mult_le.
      - rewrite Rabs_pos_eq; [lra | left; apply Rinv_0_lt_compat; lra].
      - specialize (Bounded i x Hx). rewrite Rabs_le_iff in *. nra. }
    pose proof (near_product_error (span i) (above (1 + a)) (t i x) _ ltac:(lia) ltac:(lra) Unit)
      as Product.
    pose proof (product_error_le_mesh _ _ (1 + a) Range ltac:(lra)).
    set (p := near_product _ _ _ _) in *. rewrite Rmult_plus_distr_r.
    replace (_ - _) with (INR U * (p - t i x * (/ INR U * g i x)) + t i x * (g i x - y i x))
      by (field; lra).
    apply Rabs_plus_le; [apply Rabs_mult_le; [rewrite Rabs_INR|]; lra|].
    apply (Rle_trans _ _ _ (Rabs_mult_le _ _ _ _ Short Near)).
    rewrite power_plus, power_one; lra.
  Qed.

  Lemma near_word region a B y (t : instance E -> point E -> vec) w : 0 <= a ->
    Forall (fun k => small region (fun i x => t i x k)) w ->
    near region a y -> (forall i x, region i x -> Rabs (y i x) <= B) ->
    near region (INR (length w) + a) (fun i x => y i x * word_value w (t i x)).
  Proof.
    intros Ha Letters. revert a y Ha. induction Letters as [|k w Hk _ IH]; intros a y Ha Hy HB.
    - apply (near_ext _ _ _ _ _ _ Hy); [simpl; ring|]. intros. split; [easy | apply Rmult_1_r].
    - eapply near_ext; [apply (IH (1 + a) _ ltac:(lra) (near_times _ _ _ _ _ Ha Hk Hy HB)) | |].
      + intros i x Hx. destruct Hk as (g & _ & Small), (Small i x Hx) as [_ Short].
        pose proof (mesh_range _ (proj1 (base_range i))).
        rewrite <- (Rmult_1_l B). apply Rabs_mult_le; [lra | auto].
      + cbn [length]. rewrite S_INR. ring.
      + intros. split; [easy | simpl; ring].
  Qed.
End Nearness.
