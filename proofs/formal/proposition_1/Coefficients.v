(** Step 2 of Proposition 1: Lemma 7's network takes each corner to its Taylor coefficients.

    The paper has one such network for each coefficient. They all compute the same ids, by
    Lemma 14, so here they share that part, and the hinges of Lemma 15. *)

From Coq Require Import Reals List Permutation Lra Lia Psatz FunctionalExtensionality.
From Lemmaformer Require Import Model Sums RealFacts Blocks Attending Dot Digits Sequences Stages.
From Lemmaformer Require Import Rounds Tallies Encoding PrintedRange Flattening ContextMap.
From Lemmaformer Require Import Interpolation SoftMaximum TokenIds Threads Locator Corners.
Import ListNotations.
Open Scope R_scope.

(** A network on tokens of 5 rows, without its embedding, which does nothing. *)
Record trunk := Trunk { naming : block; round : attention; middle : list block }.

(** What its last block reads, for the corner G. *)
Definition digits_of (n : nat) (U : trunk) (G : mat) (k : nat) : vec :=
  column (attended n (round U) (round U) (middle U) (run_block (naming U) (positioned G))) k.

Record trunk_sizes (d n : nat) (U : trunk) (b t : R) : Prop := {
  naming_maps : maps d 5 (naming U);
  naming_widths : widths (naming U) = [1%nat];
  naming_light : block_le (naming U) b;
  round_size : (rows (round U) = 5 /\ length (heads (round U)) = 3 /\ head_size (round U) = 3)%nat;
  round_light : attention_le (round U) t;
  middle_length : length (middle U) = (n - 1)%nat;
  middle_sizes :
    Forall (fun B => maps 5 5 B /\ depth B = 3%nat /\ (width B <= 11)%nat /\ block_le B b)
           (middle U) }.

Lemma trunk_sizes_weaken d n U b t b' t' :
  trunk_sizes d n U b t -> b <= b' -> t <= t' -> trunk_sizes d n U b' t'.
Proof.
  intros [? ? ? ? Light ? Middle] Hb Ht. split; eauto using block_le_weaken.
  - now apply (bounded_by_weaken _ t).
  - revert Middle. apply Forall_impl. intuition eauto using block_le_weaken.
Qed.

(** * Lemma 14, taken apart *)

Lemma repeated_threaded n A F last :
  repeated n A F last = threaded A A (map F (seq 0 (n - 1))) last.
Proof. unfold repeated. induction (seq 0 (n - 1)); simpl; congruence. Qed.

Lemma context_network_parts d n N r phi u w b t : 1 <= r ->
  let T := context_network Printed d n N r phi u w in weights_within T b t ->
  exists U last, trunk_sizes d n U b t /\
    maps 5 1 last /\ widths last = [3%nat] /\ block_le last b /\
    forall G k, eval last (digits_of n U G k) O = run T (positioned G) O k.
Proof.
  intros Hr T [Light%bounded_by_flat_map Sharp%bounded_by_flat_map].
  (* Name the layers of Lemma 14's network, and take its weight bounds apart in the same way. *)
  set (r' := id_radius d n N r phi).
  set (A := round_attention true Printed (round_sharpness Printed n N r')).
  set (F l := round_block true (ceiling Printed r') (on_maxima Printed n N w l)
    (on_means Printed n N w l)).
  set (last :=
    last_block true (on_maxima Printed n N w (n - 1)%nat) (on_means Printed n N w (n - 1)%nat)
               (linear (two_digits r'))).
  pose proof (repeated_threaded n A F last : stages T = _) as Stages.
  unfold blocks in Light. rewrite Stages, threaded_blocks in Light.
  unfold attentions in Sharp. rewrite Stages, threaded_attentions in Sharp.
  apply Forall_inv in Sharp.
  apply Forall_cons_iff in Light as [First [Middle Last%Forall_inv]%Forall_app].
  (* The trunk is all but the last block. *)
  exists (Trunk (first_block T) A (map F (seq 0 (n - 1)))), last.
  split; [split; cbn [naming round middle]; try easy | do 3 (split; [easy|])].
  - now rewrite map_length, seq_length.
  - rewrite Forall_map in *. revert Middle. apply Forall_impl. intros l Hl.
    repeat split; trivial. cbn. lia.
  - (* The two compute what the network does, since for r >= 1 its embedding is the identity. *)
    intros G k. unfold run. rewrite Stages, run_threaded, run_block_eval. unfold digits_of.
    cbn [naming round middle]. do 3 f_equal. extensionality i. extensionality j.
    rewrite !run_block_eval. refine (f_equal (fun y => y i) (eval_ext d 5 _ _ _ _ _)); [easy|].
    intros l Hl. unfold column, embed, product.
    cbn [T context_network digit_network d_in W_EB B_EB].
    replace (zoom r) with 1 by (symmetry; apply Rmax_left, inverse_in_unit, Hr).
    rewrite (Sum_ext _ _ (fun l' => eye l l' * positioned G l' j)), Sum_eye
      by (trivial; intros; ring).
    symmetry. apply Rplus_0_r.
Qed.

(** * The ids of the corners *)

Lemma positioned_encoded d G : (1 <= d)%nat -> positioned G = encoded d (sqrt (INR d)) G.
Proof.
  intros Hd%sqrt_INR_ge_1. extensionality i. extensionality j. unfold positioned, encoded. field.
  lra.
Qed.

(** G is the corner number m. *)
Definition is_corner (d n K m : nat) (G : mat) : Prop :=
  forall i j, (i < d)%nat -> (j < n)%nat -> G i j = corner n K m i j.

Lemma same_corner_context d n K m G k : is_corner d n K m G -> (k < n)%nat ->
  same_context d n (positioned G) k (positioned (corner n K m)) k.
Proof.
  intros HG Hk.
  assert (Same :
    forall l, (l < n)%nat -> token d (positioned G) l = token d (positioned (corner n K m)) l).
  { intros l Hl. apply token_eq. intros i Hi. unfold positioned. now rewrite HG. }
  split; [auto|]. apply Permutation_refl', map_ext_in. intros l Hl%in_seq. apply Same. lia.
Qed.

Section Ids.
  Variables d n K : nat.
  Hypotheses (Hd : (1 <= d)%nat) (Hn : (1 <= n)%nat) (HK : (2 <= K)%nat).
  Let N := (K ^ (d * n))%nat.
  Let r := (3 * INR n + 1) * sqrt (INR d).
  Let range := printed_range n N (corner_radius d n K).
  Let sharp := sharpness n (corner_radius d n K) (stretch Printed n N).

  Let HN : (2 <= N)%nat.
  Proof. unfold N. rewrite <- (Nat.pow_le_mono_r K 1), Nat.pow_1_r; nia. Qed.
  Let root : 1 <= sqrt (INR d) := sqrt_INR_ge_1 d Hd.
  Let gap : 0 < / INR K < sqrt (INR d).
  Proof. pose proof (le_INR _ _ HK : 2 <= _). pose proof (Rinv_l (INR K)). nra. Qed.

  Lemma corner_range_large :
    1 <= range /\ Rmax (2 * corner_radius d n K + 1) (stretch Printed n N) <= range.
  Proof.
    pose proof (INR_ge_1 n Hn). pose proof (id_radius_ge_4 d n N _ _ Hd Hn HN gap).
    assert (1 <= stretch Printed n N) by (apply stretch_ge_1; auto; lia).
    unfold range, corner_radius. fold N. rewrite id_radius_scale.
    set (rho := id_radius _ _ _ _ _) in *.
    assert (Large : 4 <= rho) by nra. destruct (printed_range_large n N rho Hn HN Large).
    split; [|apply Rmax_lub]; nra.
  Qed.

  (** Every token of every corner gets an id of its own, and no input gets a large one. *)
  Theorem corner_ids : exists U last, let id G k := eval last (digits_of n U G k) O in
    trunk_sizes d n U range sharp /\
    maps 5 1 last /\ widths last = [3%nat] /\ block_le last range /\
    (forall G k, in_cube d n G -> (k < n)%nat -> Rabs (id G k) <= range) /\
    (forall G m k, is_corner d n K m G -> (k < n)%nat -> id G k = id (corner n K m) k) /\
    forall m m' k l, (m < N)%nat -> (m' < N)%nat -> (k < n)%nat -> (l < n)%nat ->
      (m <> m' \/ k <> l) -> 2 <= Rabs (id (corner n K m) k - id (corner n K m') l).
  Proof.
    assert (Hr : 1 <= r) by (pose proof (pos_INR n); unfold r; nra).
    assert (Root : 0 < sqrt (INR d)) by lra.
    pose proof (corners_separated d n K ltac:(lia) N) as Apart.
    destruct (encoded_no_repeats d n _ Hd Root N _ _ gap Apart Hn HN) as (u & Hu & Plain).
    edestruct (context_map_without_repeats d n N r (/ INR K)) as (w & (_ & Small & Far) & Light);
      [trivial; lra .. | apply encoded_separated | exact Hu | exact Plain |]; trivial.
    apply (weights_within_weaken _ _ _ range sharp) in Light;
      [|apply corner_range_large | apply Rle_refl].
    destruct (context_network_parts _ _ _ _ _ _ _ _ _ Hr Light)
      as (U & last & ? & ? & ? & ? & Runs).
    exists U, last. do 4 (split; [easy|]). repeat split; intros; rewrite !Runs.
    - rewrite (positioned_encoded d) by easy. apply Small; [|easy].
      now apply (encoded_short d n _ Hd Root), cube_is_short.
    - rewrite !run_context_network by (trivial; try apply Hu; lia || lra).
      apply same_context_id. now apply same_corner_context.
    - rewrite !(positioned_encoded d) by easy. apply Far; trivial. intros Same.
      eapply encoded_contexts_differ in Same; eauto; [lia | apply corners_distinct; lia].
  Qed.
End Ids.

(** * Broken lines through the ids *)

(** Subtracting the knots from the ids at most doubles a bias. *)
Lemma merge_hinges_le A W knot b : outputs A = 1%nat -> affine_le A b -> vec_le W knot b ->
  affine_le (merge A (Affine 1 W (fun _ _ => 1) (fun i => - knot i))) (2 * b).
Proof.
  intros One [HW Hb] Knots. rewrite One in *. specialize (Hb O Nat.lt_0_1).
  split; intros i; cbn; unfold product, run_affine, times; simpl.
  - intros j _ Hj%(HW O); [|lia]. split_Rabs; lra.
  - intros Hi%Knots. split_Rabs; lra.
Qed.

Record looks_up (d n K r : nat) (table : nat -> nat -> vec) (b t reach : R)
    (U : trunk) (lookup : block) := {
  lookup_trunk : trunk_sizes d n U b t;
  lookup_maps : maps 5 r lookup;
  lookup_widths : widths lookup = [3; K ^ (d * n) * n - 1]%nat;
  lookup_light : block_le lookup b;
  lookup_exact : forall G m k, (m < K ^ (d * n))%nat -> is_corner d n K m G -> (k < n)%nat ->
    forall o, eval lookup (digits_of n U G k) o = table m k o;
  lookup_reach : forall G k, in_cube d n G -> (k < n)%nat ->
    vec_le r (eval lookup (digits_of n U G k)) reach }.

Lemma broken_lines_exist d n K r table M b t reach :
  (1 <= d)%nat -> (1 <= n)%nat -> (2 <= K)%nat -> 0 <= M ->
  let N := (K ^ (d * n))%nat in let range := printed_range n N (corner_radius d n K) in
  (forall m k, (m < N)%nat -> (k < n)%nat -> vec_le r (table m k) M) ->
  2 * range + 2 * M <= b -> sharpness n (corner_radius d n K) (stretch Printed n N) <= t ->
  4 * INR (N * n) * range * M + M <= reach ->
  exists U lookup, looks_up d n K r table b t reach U lookup.
Proof.
  intros Hd Hn HK HM N range Labels Hb Ht Hreach.
  destruct (corner_range_large d n K) as [Large _]; trivial.
  (* Lemma 14 gives each token of each corner an id. These are the knots x, with the labels Y. *)
  destruct (corner_ids d n K) as (U & last & Trunk & Maps & Widths & Light & Small & Same & Far);
    trivial.
  fold N range in Large, Trunk, Light, Small, Far.
  set (x q := eval last (digits_of n U (corner n K (q / n)) (q mod n)) O).
  set (Y o q := table (q / n)%nat (q mod n)%nat o).
  assert (Some : (1 <= N * n)%nat) by (pose proof (Nat.pow_nonzero K (d * n)); unfold N; nia).
  (* The knots are 2 apart and bounded, so Lemma 15 has a broken line through them. *)
  assert (Apart : apart (N * n) x 2).
  { intros q q' []%slot_in_range []%slot_in_range Differ. apply Far; trivial.
    pose proof (Nat.div_mod q n). pose proof (Nat.div_mod q' n). nia. }
  assert (Knots : vec_le (N * n) x range).
  { intros q []%slot_in_range. apply Small; [apply corner_in_cube; lia | easy]. }
  assert (HY : mat_le r (N * n) Y M) by (intros o q Ho []%slot_in_range; now apply Labels).
  destruct (knots_can_be_sorted _ _ _ Rlt_0_2 Apart) as [p Sorts].
  exists U, (compose last (interpolation (N * n) r p x Y)). split.
  - apply (trunk_sizes_weaken _ _ _ _ _ _ _ Trunk); lra.
  - now apply (compose_maps 5 1).
  - now rewrite widths_compose, Widths.
  - (* The weights, where the two blocks meet as well. *)
    apply compose_le; [apply (block_le_weaken _ _ _ Light); lra | |].
    + apply (interpolation_le _ r p x Y range M 2); trivial; lra.
    + apply affine_le_weaken with (2 * range); [|lra].
      apply (merge_hinges_le _ _ (fun q => x (p q))); [apply Maps | now apply block_le_final|].
      intros q Hq. apply Knots, Sorts. lia.
  - (* At a corner, the lookup is exact. *)
    intros G m k Hm HG Hk o. destruct (split_last_digit n k m Hk) as [Token Cell].
    rewrite eval_compose, (interpolation_at_knot _ r p x Y _ (k + n * m)); trivial;
      [|fold N in Hm; nia|].
    all: unfold x, Y; rewrite Token, Cell; auto.
  - (* Anywhere else, it is bounded. *)
    intros G k HG Hk o Ho. rewrite eval_compose.
    eapply Rle_trans; [apply (interpolation_magnitude _ r p x Y range M 2); auto; lra|].
    assert (0 <= range * M) by nra. nra.
Qed.

Theorem coefficients_exist d n r M : (1 <= d)%nat -> (1 <= n)%nat -> 0 <= M -> exists c, 1 <= c /\
  forall K table, (2 <= K)%nat ->
  (forall m k, (m < K ^ (d * n))%nat -> (k < n)%nat -> vec_le r (table m k) M) ->
  exists U lookup, looks_up d n K r table (c * INR K ^ (6 * (d * n) + 2)) (c * (1 + ln (INR K)))
                            (c * INR K ^ (7 * (d * n) + 2)) U lookup.
Proof.
  intros Hd Hn HM. destruct (corner_range_order d n) as (a & Ha & Range); trivial.
  destruct (corner_sharpness_order d n) as (a' & Ha' & Sharp); trivial.
  pose proof (pos_INR n). set (g := 4 * INR n * a * M).
  assert (0 <= g) by (apply Rmult_le_pos; nra).
  exists (1 + 2 * a + a' + g + 2 * M). split; [lra|]. intros K table HK Labels.
  specialize (Range K ltac:(lia)). specialize (Sharp K ltac:(lia)).
  pose proof (INR_ge_1 K ltac:(lia)) as Large.
  apply (broken_lines_exist d n K r table M); trivial.
  - pose proof (pow_R1_Rle _ (6 * (d * n) + 2) Large). nra.
  - pose proof (ln_nonneg _ Large). nra.
  - pose proof (pow_R1_Rle _ (7 * (d * n) + 2) Large). pose proof (pos_INR (K ^ (d * n) * n)).
    apply Rle_trans with (g * INR K ^ (7 * (d * n) + 2) + M); [|nra].
    replace (g * _) with (4 * INR (K ^ (d * n) * n) * (a * INR K ^ (6 * (d * n) + 2)) * M).
    + apply Rplus_le_compat_r, Rmult_le_compat_r, Rmult_le_compat_l; lra.
    + change (7 * (d * n))%nat with (d * n + 6 * (d * n))%nat. rewrite mult_INR, pow_INR, !pow_add.
      unfold g. ring.
Qed.
