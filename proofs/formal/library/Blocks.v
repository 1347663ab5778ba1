(** Feedforward blocks: what they compute, their sizes, and how to put them one after another.

    The constructions have the very weights of [lemmaformer.network.compose].
    Stacking.v puts blocks side by side. *)

From Coq Require Import Reals List Lra Lia Psatz FunctionalExtensionality.
From Lemmaformer Require Import Model Sums.
From Lemmaformer Require Export Networks.
Import ListNotations.
Open Scope R_scope.

(** * Vectors and matrices *)

(** Split on every comparison of indices in the goal, and drop the impossible cases. *)
Ltac index_cases :=
  repeat match goal with
  | |- context [(?a <? ?b)%nat] => destruct (Nat.ltb_spec a b); try lia
  | |- context [(?a <=? ?b)%nat] => destruct (Nat.leb_spec a b); try lia
  | |- context [(?a =? ?b)%nat] => destruct (Nat.eqb_spec a b); try lia
  end.

(** x without its first n entries. *)
Definition skip (n : nat) (x : vec) : vec := fun i => x (n + i)%nat.

Definition same_below (n : nat) (x y : vec) : Prop := forall i, (i < n)%nat -> x i = y i.

Lemma append_left n x y i : (i < n)%nat -> append n x y i = x i.
Proof. intros. unfold append. now index_cases. Qed.

Lemma append_right n x y i : append n x y (n + i)%nat = y i.
Proof. unfold append. index_cases. f_equal. lia. Qed.

Lemma skip_append n x y : skip n (append n x y) = y.
Proof. extensionality i. apply append_right. Qed.

Lemma relu_append n x y : relu (append n x y) = append n (relu x) (relu y).
Proof. extensionality i. unfold relu, append. now index_cases. Qed.

Lemma Sum_eye n k x : (k < n)%nat -> Sum n (fun l => eye k l * x l) = x k.
Proof.
  intros Hk. rewrite (Sum_single n k); trivial; intros; unfold eye; index_cases; ring.
Qed.

Lemma Sum_append m n u v x :
  Sum (m + n) (fun l => append m u v l * x l) =
  Sum m (fun l => u l * x l) + Sum n (fun l => v l * skip m x l).
Proof.
  rewrite Sum_split. f_equal; apply Sum_ext; intros.
  - now rewrite append_left.
  - now rewrite append_right.
Qed.

Lemma Sum_zeros n x : Sum n (fun l => zeros l * x l) = 0.
Proof. apply Sum_zero. intros. apply Rmult_0_l. Qed.

Lemma eye_le i j : Rabs (eye i j) <= 1.
Proof. unfold eye. index_cases; apply Rabs_le; lra. Qed.

(** * Blocks, one affine map at a time *)

Definition first_map (B : block) : affine := hd (final B) (hidden B).
Definition affine_maps (B : block) : list affine := hidden B ++ [final B].

Lemma block_induction (P : block -> Prop) :
  (forall A, P (linear A)) -> (forall A B, P B -> P (layer A B)) -> forall B, P B.
Proof. intros H0 HS [l F]. induction l as [|A l IH]; [apply H0 | exact (HS A _ IH)]. Qed.

Lemma run_block_eval B X i j : run_block B X i j = eval B (column X j) i.
Proof. reflexivity. Qed.

Lemma eval_linear A x : eval (linear A) x = run_affine A x.
Proof. reflexivity. Qed.

Lemma eval_layer A B x : eval (layer A B) x = eval B (relu (run_affine A x)).
Proof. reflexivity. Qed.

Lemma maps_linear a b A : maps a b (linear A) <-> inputs A = a /\ outputs A = b.
Proof. unfold maps, block_fits. simpl. intuition. Qed.

Lemma maps_layer a b A B : maps a b (layer A B) <-> inputs A = a /\ maps (outputs A) b B.
Proof. unfold maps, block_fits. simpl. tauto. Qed.

Lemma maps_inputs a b B : maps a b B -> inputs (first_map B) = a.
Proof. destruct B as [[|A l] F]; intros [H _]; [easy | apply H]. Qed.

Lemma depth_layer A B : depth (layer A B) = S (depth B).
Proof. reflexivity. Qed.

Lemma width_layer A B : width (layer A B) = Nat.max (outputs A) (width B).
Proof. reflexivity. Qed.

Lemma run_affine_ext A x y : same_below (inputs A) x y -> run_affine A x = run_affine A y.
Proof.
  intros H. extensionality i. unfold run_affine, times. f_equal.
  apply Sum_ext. intros. now rewrite H.
Qed.

(** A block reads only its inputs. *)
Lemma eval_ext a b B x y : maps a b B -> same_below a x y -> eval B x = eval B y.
Proof.
  intros <-%maps_inputs H. destruct B as [[|A l] F]; unfold eval, first_map in *; simpl in *.
  all: now rewrite (run_affine_ext _ x y H).
Qed.

(** * Weight bounds *)

Definition affine_le (A : affine) (c : R) : Prop :=
  mat_le (outputs A) (inputs A) (weight A) c /\ vec_le (outputs A) (bias A) c.

Lemma bounded_by_app l l' c : bounded_by (l ++ l') c <-> bounded_by l c /\ bounded_by l' c.
Proof. unfold bounded_by. setoid_rewrite in_app_iff. firstorder. Qed.

Lemma bounded_by_weaken l c c' : bounded_by l c -> c <= c' -> bounded_by l c'.
Proof. intros H Hc w Hw. apply H in Hw. lra. Qed.

Lemma bounded_by_flat_map {T : Type} (f : T -> list R) l c :
  bounded_by (flat_map f l) c <-> Forall (fun x => bounded_by (f x) c) l.
Proof.
  induction l; simpl; [now split|]. now rewrite bounded_by_app, Forall_cons_iff, IHl.
Qed.

Lemma bounded_by_entries r k A c : bounded_by (entries r k A) c <-> mat_le r k A c.
Proof.
  split.
  - intros H i j Hi Hj. apply H, in_map_iff. exists (i, j). split; [easy|].
    apply in_prod; apply in_seq; lia.
  - intros H w ([i j] & <- & [?%in_seq ?%in_seq]%in_prod_iff)%in_map_iff. apply H; simpl; lia.
Qed.

Lemma bounded_by_affine A c : bounded_by (affine_weights A) c <-> affine_le A c.
Proof.
  unfold affine_weights, affine_le. rewrite bounded_by_app, bounded_by_entries.
  apply and_iff_compat_l. split.
  - intros H i Hi. apply H, in_map, in_seq. lia.
  - intros H w (i & <- & ?%in_seq)%in_map_iff. apply H. lia.
Qed.

Lemma block_le_linear A c : block_le (linear A) c <-> affine_le A c.
Proof. apply bounded_by_affine. Qed.

Lemma block_le_layer A B c : block_le (layer A B) c <-> affine_le A c /\ block_le B c.
Proof.
  unfold block_le, block_weights. simpl.
  now rewrite <- app_assoc, bounded_by_app, bounded_by_affine.
Qed.

Lemma block_le_maps B c : block_le B c <-> Forall (fun A => affine_le A c) (affine_maps B).
Proof.
  induction B as [A|A B IH] using block_induction; unfold affine_maps in *; simpl.
  - rewrite block_le_linear, Forall_cons_iff. intuition.
  - now rewrite block_le_layer, Forall_cons_iff, IH.
Qed.

Lemma block_le_first B c : block_le B c -> affine_le (first_map B) c.
Proof. intros H%block_le_maps. destruct B as [[|A l] F]; now inversion H. Qed.

Lemma block_le_final B c : block_le B c -> affine_le (final B) c.
Proof. intros [_ H]%bounded_by_app. now apply bounded_by_affine. Qed.

Lemma affine_le_weaken A c c' : affine_le A c -> c <= c' -> affine_le A c'.
Proof. rewrite <- !bounded_by_affine. apply bounded_by_weaken. Qed.

Lemma block_le_weaken B c c' : block_le B c -> c <= c' -> block_le B c'.
Proof. apply bounded_by_weaken. Qed.

(** * The number of weights, zeros included *)

Lemma length_entries r k A : length (entries r k A) = (r * k)%nat.
Proof. unfold entries, positions. now rewrite map_length, prod_length, !seq_length. Qed.

Lemma length_affine_weights A : length (affine_weights A) = (outputs A * S (inputs A))%nat.
Proof. unfold affine_weights. rewrite app_length, length_entries, map_length, seq_length. lia. Qed.

Lemma length_layer_weights A B :
  length (block_weights (layer A B)) = (outputs A * S (inputs A) + length (block_weights B))%nat.
Proof.
  unfold block_weights. simpl. now rewrite <- app_assoc, app_length, length_affine_weights.
Qed.

Lemma length_block_weights a b B m : maps a b B -> (a <= m)%nat -> (b <= m)%nat ->
  (width B <= m)%nat -> (length (block_weights B) <= depth B * (m * S m))%nat.
Proof.
  revert a. induction B as [A|A B IH] using block_induction; intros a H Ha Hb Hw.
  - apply maps_linear in H as [<- <-]. cbn -[affine_weights]. rewrite length_affine_weights. nia.
  - apply maps_layer in H as [<- H]. rewrite width_layer in Hw.
    apply Nat.max_lub_iff in Hw as [Ho Hw]. specialize (IH _ H Ho Hb Hw).
    rewrite length_layer_weights, depth_layer. nia.
Qed.

(** * Some affine maps *)

Lemma run_select a b source x i :
  (source i < a)%nat -> run_affine (select a b source) x i = x (source i).
Proof. intros H. unfold run_affine, times. simpl. rewrite Sum_eye by easy. apply Rplus_0_r. Qed.

Lemma run_identity_map m x i : (i < m)%nat -> run_affine (identity_map m) x i = x i.
Proof. apply (run_select m m (fun k => k)). Qed.

Lemma select_le a b source c : 1 <= c -> affine_le (select a b source) c.
Proof.
  intros Hc. split; intros i; simpl; intros.
  - eapply Rle_trans; [apply eye_le | easy].
  - unfold zeros. rewrite Rabs_R0. lra.
Qed.

Lemma identity_map_le m c : 1 <= c -> affine_le (identity_map m) c.
Proof. apply (select_le m m (fun k => k)). Qed.

(** * One after another, with the two affine maps that meet merged into one *)

Lemma run_merge A A' x : run_affine (merge A A') x = run_affine A' (run_affine A x).
Proof.
  extensionality i. unfold merge, run_affine, times, product. simpl.
  rewrite <- Rplus_assoc. f_equal.
  rewrite (Sum_ext _ _ (fun j => Sum (inputs A') (fun l => weight A' i l * weight A l j * x j)))
    by (intros; now rewrite Sum_scale_right).
  rewrite Sum_swap, <- Sum_plus. apply Sum_ext. intros l _.
  rewrite Rmult_plus_distr_l, <- Sum_scale. f_equal. apply Sum_ext. intros. ring.
Qed.

Lemma merge_le A A' c c' : outputs A = inputs A' -> 0 <= c' ->
  affine_le A c -> affine_le A' c' -> affine_le (merge A A') (INR (inputs A') * (c' * c) + c').
Proof.
  intros E Hc [HW Hb] [HW' Hb']. rewrite E in *.
  assert (Row : forall i x, (i < outputs A')%nat -> vec_le (inputs A') x c ->
                Rabs (times (inputs A') (weight A') x i) <= INR (inputs A') * (c' * c)).
  { intros i x Hi Hx. apply Sum_abs_le. intros l Hl. rewrite Rabs_mult.
    apply Rmult_le_compat; auto using Rabs_pos. }
  split.
  - intros i j Hi Hj. eapply Rle_trans; [apply (Row i (column (weight A) j) Hi) | lra].
    intros l Hl. now apply HW.
  - intros i Hi. eapply Rle_trans; [apply Rabs_triang|]. apply Rplus_le_compat; auto.
Qed.

Lemma prepend_layer A A' B : prepend A (layer A' B) = layer (merge A A') B.
Proof. now destruct B. Qed.

Lemma compose_linear A B : compose (linear A) B = prepend A B.
Proof. reflexivity. Qed.

Lemma compose_layer A B B' : compose (layer A B) B' = layer A (compose B B').
Proof. reflexivity. Qed.

Lemma eval_prepend A B x : eval (prepend A B) x = eval B (run_affine A x).
Proof. destruct B as [[|A' l] F]; unfold eval; simpl; now rewrite run_merge. Qed.

Lemma prepend_maps A b B : maps (outputs A) b B -> maps (inputs A) b (prepend A B).
Proof. destruct B as [[|A' l] F]; unfold maps, block_fits; simpl; tauto. Qed.

Lemma depth_prepend A B : depth (prepend A B) = depth B.
Proof. now destruct B as [[|A' l] F]. Qed.

Lemma width_prepend A B : width (prepend A B) = width B.
Proof. now destruct B as [[|A' l] F]. Qed.

Lemma first_map_prepend A B : first_map (prepend A B) = merge A (first_map B).
Proof. now destruct B as [[|A' l] F]. Qed.

Lemma prepend_le A B c :
  affine_le (merge A (first_map B)) c -> block_le B c -> block_le (prepend A B) c.
Proof.
  destruct B as [A'|A' B _] using block_induction; intros H HB.
  - now apply block_le_linear.
  - rewrite prepend_layer. apply block_le_layer in HB. now apply block_le_layer.
Qed.

Lemma eval_compose B B' x : eval (compose B B') x = eval B' (eval B x).
Proof.
  revert x. induction B as [A|A B IH] using block_induction; intros x.
  - apply eval_prepend.
  - now rewrite compose_layer, !eval_layer.
Qed.

Lemma compose_maps a b c B B' : maps a b B -> maps b c B' -> maps a c (compose B B').
Proof.
  revert a. induction B as [A|A B IH] using block_induction; intros a H H'.
  - apply maps_linear in H as [<- <-]. now apply prepend_maps.
  - apply maps_layer in H as [<- H]. rewrite compose_layer. apply maps_layer. auto.
Qed.

Lemma depth_compose B B' : depth (compose B B') = (depth B + depth B' - 1)%nat.
Proof.
  induction B as [A|A B IH] using block_induction.
  - rewrite compose_linear, depth_prepend. simpl. easy.
  - rewrite compose_layer, !depth_layer, IH. unfold depth. lia.
Qed.

Lemma width_compose B B' : width (compose B B') = Nat.max (width B) (width B').
Proof.
  induction B as [A|A B IH] using block_induction.
  - apply width_prepend.
  - rewrite compose_layer, !width_layer, IH. lia.
Qed.

Lemma widths_compose B B' : widths (compose B B') = widths B ++ widths B'.
Proof.
  induction B as [A|A B IH] using block_induction; [now destruct B' as [[|A' l] F]|].
  exact (f_equal (cons (outputs A)) IH).
Qed.

(** Only the merged map has new weights. *)
Lemma compose_le B B' c : block_le B c -> block_le B' c ->
  affine_le (merge (final B) (first_map B')) c -> block_le (compose B B') c.
Proof.
  induction B as [A|A B IH] using block_induction; intros H H' Hm.
  - now apply prepend_le.
  - apply block_le_layer in H as [HA H]. rewrite compose_layer. apply block_le_layer. auto.
Qed.

(** * One after another, with a ReLU between *)

Definition chain (B B' : block) : block := fold_right layer (layer (final B) B') (hidden B).

Lemma chain_layer A B B' : chain (layer A B) B' = layer A (chain B B').
Proof. reflexivity. Qed.

Lemma eval_chain B B' x : eval (chain B B') x = eval B' (relu (eval B x)).
Proof.
  revert x. induction B as [A|A B IH] using block_induction; intros x; [easy|].
  now rewrite chain_layer, !eval_layer.
Qed.

Lemma chain_maps a b c B B' : maps a b B -> maps b c B' -> maps a c (chain B B').
Proof.
  revert a. induction B as [A|A B IH] using block_induction; intros a H H'.
  - apply maps_linear in H as [<- <-]. now apply (maps_layer _ _ A B').
  - apply maps_layer in H as [<- H]. rewrite chain_layer. apply maps_layer. auto.
Qed.

Lemma depth_chain B B' : depth (chain B B') = (depth B + depth B')%nat.
Proof.
  induction B as [A|A B IH] using block_induction; [easy|].
  now rewrite chain_layer, !depth_layer, IH.
Qed.

Lemma chain_le B B' c : block_le B c -> block_le B' c -> block_le (chain B B') c.
Proof.
  induction B as [A|A B IH] using block_induction; intros H H'.
  - apply block_le_linear in H. now apply (block_le_layer A B').
  - apply block_le_layer in H as [HA H]. rewrite chain_layer. apply block_le_layer. auto.
Qed.
